import { describe, expect, test } from "vitest";
import { SetupError } from "../../src/errors.ts";
import { withOverrides } from "../../src/policy/overrides.ts";
import { parsePolicy } from "../../src/policy/parse.ts";

const parse = (text) => parsePolicy(text, "errand.yml");
const defaults = parse(undefined);

function problemIn(text) {
  try {
    parse(text);
  } catch (error) {
    expect(error).toBeInstanceOf(SetupError);
    return error.message;
  }
  return "no problem";
}

test.each(["", "\n", "# Nothing yet\n", "---\n", "{}", "commands:\n  # deny: [make]\nchecks:\n", "limits: ~"])(
  "%j gives the defaults",
  (text) => expect(parse(text)).toStrictEqual(defaults),
);

test("a workflow that was saved as the policy is told where it belongs, and nothing else", () => {
  expect(problemIn("name: errand\non: push\njobs: { errand: { steps: [] } }")).toBe(
    "errand.yml:2: this is a workflow, not a policy. Move it to .github/workflows/.",
  );
});

test("the cost limit is absent until somebody sets it", () => {
  expect(defaults.limits).not.toHaveProperty("cost");
  expect(parse("limits: { cost: 5 }").limits).toEqual({ ...defaults.limits, cost: 5 });
});

test("a policy is plain data, and shares nothing with the next one", () => {
  const policy = parse("jobs: { lint: { prompt: Fix it, limits: { steps: } } }\nmodels: { a/b: { input: } }");
  expect(JSON.parse(JSON.stringify(policy))).toStrictEqual(policy);
  policy.commands.deny.push("make");
  expect(parse("").commands.deny).toEqual([]);
});

test.each([
  ["limits: { timeout: 90s }", { limits: { timeout: 90_000 } }],
  ["limits: { timeout: 1h30m }", { limits: { timeout: 5_400_000 } }],
  ["limits: { timeout: 5 min }", { limits: { timeout: 300_000 } }],
  ["limits: { timeout: 1 Hour 5 minutes }", { limits: { timeout: 3_900_000 } }],
  ["limits: { timeout: 1.5h }", { limits: { timeout: 5_400_000 } }],
  ["limits:\n  tokens: 5,000,000\n  steps: '010'", { limits: { tokens: 5_000_000, steps: 10 } }],
  ["limits: { tokens: 1_500_000, cost: $2.50 }", { limits: { tokens: 1_500_000, cost: 2.5 } }],
  ["limits: { tokens: 1.1M, files: 2k, repairs: 0 }", { limits: { tokens: 1_100_000, files: 2000, repairs: 0 } }],
  ["pull_request: { sign: Yes, reviewers: '@a, @org/b' }", { pull_request: { sign: true, reviewers: ["a", "org/b"] } }],
  ["pull_request: { labels: needs review }", { pull_request: { labels: ["needs review"] } }],
  ["trigger: { label: 1.10, bots: 'renovate[bot]' }", { trigger: { label: "1.10", bots: ["renovate[bot]"] } }],
  ["commands: { default: Deny, allow: npm test }", { commands: { default: "deny", allow: ["npm test"] } }],
  ["commands:\n  deny: make, rm -rf", { commands: { deny: ["make", "rm -rf"] } }],
  ["commands:\n  deny: |\n    make\n    rm -rf\n", { commands: { deny: ["make", "rm -rf"] } }],
  ["checks: npm test", { checks: ["npm test"] }],
  ["checks: [true]", { checks: ["true"] }],
  ["checks: []", { checks: [] }],
  ["checks: AUTO", { checks: "auto" }],
  ["checks: |\n  make\n  make test\n", { checks: ["set -e\nmake\nmake test"] }],
  ["network: { allow: 10.0.0.0/8 fd00::/8 }", { network: { allow: ["10.0.0.0/8", "fd00::/8"] } }],
  ["env: A B", { env: ["A", "B"] }],
  [
    "network: { allow: 'https://Example.com/', services: 5432 }",
    { network: { allow: ["example.com"], services: [5432] } },
  ],
  [
    "network: { allow: ['*.example.org', '10.0.0.1:8080', '::1'] }",
    { network: { allow: ["*.example.org", "10.0.0.1:8080", "::1"] } },
  ],
  ["lsp: { '**/*.ts': server --root 'a b' }", { lsp: { "**/*.ts": ["server", "--root", "a b"] } }],
  ["mcp: { a: { command: [x, 1] } }", { mcp: { a: { command: ["x", "1"], env: [], timeout: 60_000 } } }],
  ["mcp: { a: { url: 'https://example.com', timeout: 2m } }", { mcp: { a: { headers: {}, timeout: 120_000 } } }],
  [
    "limits: &l { steps: 7 }\njobs: { a: { prompt: x, limits: { <<: *l, files: 1 } } }",
    { jobs: { a: { limits: { steps: 7, files: 1 } } } },
  ],
])("%j is read as it is meant", (text, expected) => expect(parse(text)).toMatchObject(expected));

describe("a file as people save it", () => {
  const clean = "checks:\n  - |\n    make\n    make test\nlimits:\n  steps: 7\n";
  test.each([
    ["CRLF", clean.replaceAll("\n", "\r\n")],
    ["CR", clean.replaceAll("\n", "\r")],
    ["a byte order mark", `\uFEFF${clean}`],
    ["no last newline", clean.trimEnd()],
    ["document markers", `---\n${clean}---\n`],
    ["an indented body", clean.replace(/^(?=.)/gm, "  ")],
  ])("with %s reads the same", (_, text) => expect(parse(text)).toEqual(parse(clean)));
});

test.each([
  ["\n\nlimits:\n  timout: 5m", 'errand.yml:4: unknown key "limits.timout". Did you mean "timeout"?'],
  ["Checks: []", 'errand.yml:1: unknown key "Checks". Did you mean "checks"?'],
  [
    "limits:\n  command-timeout:",
    'errand.yml:2: unknown key "limits.command-timeout". Did you mean "command_timeout"?',
  ],
  ["commands:\ndeny: [make]", 'errand.yml:2: unknown key "deny". It belongs under "commands": indent it there.'],
  ["files:\n  zebra: []", "Use one of: protect, unprotect, hide, expose."],
  ["__proto__: {}", 'unknown key "__proto__"'],
  ["commands:\n  default: dney", 'errand.yml:2: "commands.default" cannot be "dney". Did you mean "deny"?'],
  ["tools:\n  fetch: deny", 'errand.yml:2: unknown key "tools.fetch". Did you mean "fetch_url"?'],
  ["tools:\n  mcp__tracker: deny", "mcp__SERVER__"],
  ["limits:\n  timeout: 30", 'errand.yml:2: "limits.timeout" must be a duration with its unit'],
  ["limits: { timeout: 1h30 }", "must be a duration"],
  ["limits: { timeout: 30 days }", "at most 5 days"],
  ["limits: { steps: 0 }", "must be a whole number, 1 or more"],
  ["limits: { tokens: 500.000 }", "must be a whole number"],
  ["limits:\n  cost: 2,50", 'must be an amount of US dollars above 0, such as 5 or 0.25, but is "2,50"'],
  ["limits: { cost: -1 }", "above 0"],
  [
    "network:\n  services:\n    - 80\n    - 99999",
    'errand.yml:4: an item of "network.services" must be a whole number from 1',
  ],
  ["network: { allow: example.com/simple }", "Give a host with no path"],
  ["files: { expose: $HOME/.cache }", "starts with / or ~/"],
  ["env: [A=b]", "Give only a variable's name"],
  ["env: { A: b }", '"env" must be a list, but is a mapping'],
  ["files: { protect: ['!a'] }", "cannot be negated"],
  ["files: { hide: [~/.ssh] }", "inside the repository"],
  ["commands: { deny: ['curl | sh'] }", "write one rule for each"],
  ["commands: { deny: [“make all”] }", "curly quotes"],
  ["commands: { deny: [''] }", "is empty"],
  ["checks: none", "Write [] for none."],
  ["checks: false", "Write [] for none."],
  ["checks: [auto, make]", 'cannot mix "auto"'],
  ["checks:\n  - echo a: b", 'errand.yml:2: an item of "checks" must be text, but is a mapping. Put quotes'],
  ["jobs:\n  lint:\n    when: make", 'errand.yml:2: "jobs.lint.prompt" needs a value.'],
  ["jobs:\n  a b: { prompt: x }", "only letters, digits"],
  ["jobs:\n  lint:\n    prompt: x\n    when: ! npm run lint", 'errand.yml:4: YAML takes a leading "!" for a tag'],
  ["jobs:\n  a:\n    prompt: Fix issue #12 today", 'errand.yml:3: YAML takes "#12 today" for a comment'],
  ["mcp: { a: {} }", 'needs either "command"'],
  ["models: { coder: {} }", "provider/name"],
  ["files:\n  protect:\n    - *.lock", 'errand.yml:3: YAML takes "*.lock" for an alias'],
  ["limits: {}\nenv: []\nlimits: {}", 'errand.yml:3: the key "limits" appears twice'],
  ["limits:\n\tsteps: 1", "errand.yml:2: this line is indented with a tab"],
  ["limits:\n\u00a0\u00a0steps: 1", "errand.yml:2: this line has a no-break"],
  ["limits:\n  steps:\u00a01", "errand.yml:2: this line has a no-break"],
  ["```yaml\nenv: []\n```", "errand.yml:1: this is a Markdown code fence"],
  ["env: [A\nchecks: []", "errand.yml:2: this is not valid YAML"],
  ["env: []\n---\nchecks: []", "errand.yml:2: a second YAML document"],
  ["- make", "errand.yml:1: the policy must be a mapping, but is a list"],
  [Buffer.from("env: []", "utf16le").toString(), "Save it as UTF-8."],
  ["jobs:\n  a: { prompt: caf\uFFFD }", "errand.yml:2: this is not UTF-8 text"],
])("%j is refused with its place and fix", (text, message) => expect(problemIn(text)).toContain(message));

test("every problem is reported at once, in the order of the file", () => {
  const lines = problemIn("limits: { steps: x }\nchek: []\nenv: [1]\nsetpu: []").split("\n");
  expect(lines.map((line) => line.split(":")[1])).toEqual(["1", "2", "3", "4"]);
});

describe("a policy made to exhaust the reader", () => {
  const levels = Array.from({ length: 12 }, (_, at) => `k${at + 1}: &k${at + 1} [${`*k${at}, `.repeat(9)}]`);
  test.each([
    ["over 1 MB", `# ${"é".repeat(600_000)}`, "at most 1 MB"],
    ["nested aliases", ["k0: &k0 [x]", ...levels].join("\n"), "with its aliases written out"],
    [
      "one large alias used often",
      `env: &e [${"A,".repeat(20_000)}]\nsetup: [${"*e,".repeat(50)}]`,
      "with its aliases",
    ],
    ["an alias of itself", "env: &e [*e]", "with its aliases written out"],
    ["deep nesting", `env: ${"[".repeat(100_000)}`, "errand.yml:1: "],
    ["deep closed nesting", `env: ${"[".repeat(1500)}${"]".repeat(1500)}`, "errand.yml:1: "],
  ])("with %s is refused", (_, text, message) => expect(problemIn(text)).toContain(message));
});

describe("overrides", () => {
  const policy = parse(`
    checks: [make]
    network: { allow: [example.com], services: [5432] }
    limits: { steps: 7, timeout: 1h }
    jobs:
      lint: { prompt: Fix it, checks: [], network: { allow: [] }, limits: { timeout: 5m, cost: 1 } }
  `);

  test("a job replaces only what it names", () => {
    expect(withOverrides(policy, { job: "lint" })).toMatchObject({
      checks: [],
      network: { allow: [], services: [5432] },
      limits: { steps: 7, timeout: 300_000, cost: 1 },
    });
  });

  test("inputs go over the job, and empty ones change nothing", () => {
    expect(withOverrides(policy, { job: "lint", timeout: "90s", maxCost: "0.5" }).limits).toMatchObject({
      timeout: 90_000,
      cost: 0.5,
    });
    expect(withOverrides(policy, { job: "", timeout: " ", maxCost: "" })).toStrictEqual(policy);
  });

  test.each([
    [{ job: "lnit" }, 'errand.yml has no job "lnit". Did you mean "lint"?'],
    [{ job: "constructor" }, "has no job"],
    [{ timeout: "30" }, 'The input "timeout" must be a duration with its unit'],
    [{ maxCost: "0" }, 'The input "max_cost" must be an amount of US dollars above 0'],
  ])("%j is refused", (inputs, message) => expect(() => withOverrides(policy, inputs)).toThrow(message));
});
