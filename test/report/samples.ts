export const SERVER = "https://github.com/acme/slugify";

export function check(name, status = "passed", more = {}) {
  return { name, status, ms: 12_400, output: "", ...more };
}

export function proof(more = {}) {
  return {
    verdict: "verified",
    kind: "fix",
    tree: "t",
    checks: [check("npm run build", "passed", { ms: 3100 }), check("npm test")],
    findings: [{ rule: "fail_to_pass", name: "keeps accented letters", output: "'crme-brle' == 'creme-brulee'" }],
    leftToCi: [],
    closesIssue: true,
    ...more,
  };
}

export function spend(more = {}) {
  const tally = { input: 48_210, cached: 39_800, cacheWrite: 0, output: 1874, requests: 7, cost: 0.0395, ...more };
  return { steps: 7, estimated: 0, models: [{ id: "anthropic/claude-sonnet-5-6", ...tally }], ...tally };
}

export function outcome(more = {}) {
  return {
    conclusion: "verified",
    title: "Keep accented letters in slugs",
    summary:
      "`slugify` dropped every letter outside ASCII, so *Crème brûlée* became `crme-brle`.\n\n" +
      '- Split accents off with `normalize("NFKD")` before filtering\n- Add a test for accented titles',
    stop: { kind: "answered", text: "" },
    change: {
      tree: "t",
      files: [
        { path: "src/slugify.js", status: "modified", added: 3, removed: 1 },
        { path: "test/accents.test.js", status: "added", added: 14, removed: 0 },
      ],
      leftOut: [],
      patchFile: "/tmp/errand/change.patch",
    },
    checks: ["npm run build", "npm test"],
    proof: proof(),
    spend: spend(),
    refusals: [],
    plan: [],
    notices: [],
    sandboxed: true,
    ms: 72_000,
    ...more,
  };
}

export function delivery(more = {}) {
  return {
    mode: "pr",
    branch: "errand/issue-41",
    commit: "c".repeat(40),
    pullRequest: { number: 42, url: `${SERVER}/pull/42`, draft: false },
    problems: [],
    runUrl: `${SERVER}/actions/runs/9001`,
    ...more,
  };
}

/** A run in which every section of a report has something to say. */
export function troubled(more = {}) {
  const output = "not ok 3 - keeps accented letters\n  expected: 'creme-brulee'\n  actual:   'crme-brle'\n# fail 2";
  const cheap = {
    id: "openai/gpt-6-luna",
    input: 1_204_000,
    cached: 990_000,
    cacheWrite: 0,
    output: 8200,
    cost: 0.0354,
  };
  return outcome({
    conclusion: "checks_failed",
    change: { ...outcome().change, leftOut: [".github/workflows/ci.yml"] },
    proof: proof({
      verdict: "failed",
      checks: [check("npm run build", "passed", { ms: 3100 }), check("npm test", "failed", { output })],
      findings: [
        { rule: "new_failure", name: "keeps accented letters" },
        { rule: "old_failure", name: "handles emoji" },
      ],
      closesIssue: false,
    }),
    spend: {
      ...spend({ input: 1_252_210, cached: 1_029_800, output: 10_074, cost: 0.0749, requests: 31 }),
      steps: 31,
      models: [cheap, ...spend().models],
    },
    refusals: [
      {
        decision: "deny",
        kind: "host",
        subject: "packages.example.com",
        reason: "The policy does not list this host.",
        mend: "network: { allow: [packages.example.com] }",
      },
      {
        decision: "ask",
        kind: "command",
        subject: "npm install unidecode",
        reason: "The rule `npm install` asks first, and nobody could answer.",
        mend: 'commands: { allow: ["npm install"] }',
      },
    ],
    notices: ["The MCP server `tracker` did not start, so its tools were not offered."],
    ...more,
  });
}
