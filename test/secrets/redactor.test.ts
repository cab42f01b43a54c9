import { createHash, generateKeyPairSync } from "node:crypto";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { createRedactor } from "../../src/secrets/redactor.ts";
import { secretsIn } from "../../src/secrets/shapes.ts";

const noise = (length) =>
  createHash("shake256", { outputLength: 2 * length })
    .update("seed")
    .digest("base64")
    .replace(/\W/g, "")
    .slice(0, length);
const base64 = (text) => Buffer.from(text).toString("base64");

describe("a secret that errand holds", () => {
  const secret = `k/${noise(24)}+"?>> é=`;
  const redactor = createRedactor([undefined, "", `${secret}\n`]);

  test.each([
    ["plain", secret],
    ["JSON", JSON.stringify(secret).slice(1, -1)],
    ["a URL", encodeURIComponent(secret)],
    ["a form", new URLSearchParams({ a: secret }).toString().slice(2)],
    ["hex", Buffer.from(secret).toString("hex")],
  ])("is masked and found in %s", (_, form) => {
    expect(redactor.redactHeld(`a ${form} b ${form}`)).toBe("a [redacted] b [redacted]");
    expect(redactor.find(`a ${form} b`)).toEqual([{ kind: "credential of this job", match: form }]);
  });

  test("cannot be decoded from base64, wherever it starts and however the lines are wrapped", () => {
    const layouts = [
      (text) => text,
      (text) => text.replaceAll("+", "-").replaceAll("/", "_"),
      (text) => text.replace(/.{76}/g, "$&\n"),
      (text) => text.replace(/.{64}/g, "$&\r\n  "),
      (text) => text.replace(/.{76}/g, "$&\n+"),
      (text) => text.replace(/.{76}/g, "$&\\n"),
    ];
    const around = fc.string({ maxLength: 120, size: "max" });
    fc.assert(
      fc.property(
        fc.integer({ min: 12, max: 300 }),
        around,
        around,
        fc.constantFrom(...layouts),
        (length, before, after, lay) => {
          const token = noise(length);
          const masked = createRedactor([token]).redact(lay(base64(before + token + after)));
          const left = masked.replace(/\[redacted\]|\\n|\n\+|\s/g, "").length;
          expect(masked).toContain("[redacted]");
          expect(left).toBeLessThanOrEqual(((before.length + after.length) * 4) / 3 + 8);
        },
      ),
      { seed: 1, numRuns: 500 },
    );
  });

  test("is masked in the header that actions/checkout stores", () => {
    const token = `ghs${"_"}${noise(36)}`;
    expect(createRedactor([token]).redact(`basic ${base64(`x-access-token:${token}`)}`)).toMatch(
      /^basic eC1hY2Nlc3MtdG9rZW46\[redacted\].{0,3}$/,
    );
  });

  test("is masked whole when it overlaps another, and from when it is added", () => {
    const both = createRedactor(["first-0123-shared"]);
    both.add("0123-shared-second");
    expect(both.redact("<first-0123-shared-second>")).toBe("<[redacted]>");
  });

  test("is left alone when it is too short or a known stand-in", () => {
    const text = "a test with ollama is not-needed";
    expect(createRedactor(["test", "ollama", "not-needed"]).redact(text)).toBe(text);
  });
});

describe("a token that errand does not hold", () => {
  const redactor = createRedactor([]);

  test.each([
    ["GitHub token", "ghp", `_${noise(36)}`],
    ["GitHub token", "ghs", `_123456_eyJ${noise(40)}.eyJ${noise(120)}-_${noise(9)}.${noise(340)}`],
    ["GitHub token", "github", `_pat_${noise(22)}_${noise(59)}`],
    ["GitLab token", "glpat", `-${noise(20)}`],
    ["Anthropic key", "sk-ant", `-api03-${noise(93)}AA`],
    ["OpenAI key", "sk-proj", `-${noise(60)}_${noise(60)}`],
    ["AWS access key", "AKIA", noise(16).toUpperCase()],
    ["Google API key", "AIza", noise(35)],
    ["Slack token", "xoxb", `-1234567890-1234567890-${noise(24)}`],
    ["npm token", "npm", `_${noise(36)}`],
  ])("is known as a %s by its shape, and still shown to the model", (kind, prefix, rest) => {
    const text = `It is ${prefix}${rest}.`;
    expect(redactor.redact(text)).toBe("It is [redacted].");
    expect(redactor.find(text)).toEqual([{ kind, match: prefix + rest }]);
    expect(redactor.redactHeld(text)).toBe(text);
  });

  test("a private key is masked line by line, so that a patch keeps its shape and JSON stays JSON", () => {
    const pem = generateKeyPairSync("ec", { namedCurve: "P-256" }).privateKey.export({ type: "pkcs8", format: "pem" });
    const added = (text) => text.replace(/^(?=.)/gm, "+");
    expect(redactor.redact(`${added(pem)} after`)).toBe(`${added(pem.replace(/.+/g, "[redacted]"))} after`);
    expect(JSON.parse(redactor.redact(JSON.stringify({ pem })))).toEqual({ pem: "[redacted]\n" });
    expect(redactor.redact(`${pem.split("\n", 2).join("\n")}\nand so on`)).toBe("[redacted]\n[redacted]\nand so on");
  });

  test.each([
    `ghp${"_"}${"x".repeat(36)}`,
    `AKIA${"IOSFODNN7EXAMPLE"}`,
    `sk-proj${"-"}your-key-goes-here-and-is-much-longer-than-this`,
    "task-proj-something-with-a-rather-long-name-in-kebab-case-too",
    `"integrity": "sha512-${noise(40)}AKIA${noise(16).toUpperCase()}${noise(26)}=="`,
    `if (text.startsWith("-----BEGIN ${"PRIVATE"} KEY-----")) return;`,
    "npm_config_registry and hf_hub_download",
    createHash("sha256").digest("hex"),
  ])("%j does not stop a push", (text) => expect(redactor.find(text)).toEqual([]));
});

test("megabytes of near misses, and one endless token, are searched without stalling or overflowing", () => {
  const redactor = createRedactor([`${"a".repeat(40)}b`]);
  const header = `-----BEGIN ${"PRIVATE"} KEY-----`;
  for (const piece of ["ghs_1_", "sk-ant-", "a", ".", header, `${"a".repeat(70)}\n`, "\n"]) {
    expect(redactor.redact(piece.repeat(1_000_000 / piece.length)).length).toBeGreaterThan(0);
  }
  expect(redactor.redact(`ghp${"_"}${"b".repeat(20_000_000)}`).slice(0, 10)).toBe("[redacted]");
  expect(redactor.find(`ghs_1_${".".repeat(1_000_000)}`.repeat(2)).length).toBeLessThan(3);
});

test("credentials are told from other variables by name and by value", () => {
  const secret = noise(20);
  const taken = [
    "OPENAI_API_KEY",
    "GITHUB_TOKEN",
    "INPUT_API_KEY",
    "AWS_SECRET_ACCESS_KEY",
    "PGPASSWORD",
    "npm_config__authToken",
  ];
  for (const name of taken) expect(secretsIn({ [name]: secret }), name).toEqual([secret]);
  expect(secretsIn({ DATABASE_URL: `postgres://app:${secret}@localhost/app` })).toEqual([secret]);
  expect(
    secretsIn({
      PATH: "/usr/bin:/bin",
      GITHUB_SHA: secret,
      AUTH_DOMAIN: "login.example.com",
      GIT_AUTHOR_NAME: secret,
      GIT_CONFIG_KEY_0: "safe.directory",
      TOKENIZERS_PARALLELISM: secret,
      ACTIONS_ID_TOKEN_REQUEST_URL: "https://example.com/token",
      SSH_AUTH_SOCK: "/tmp/agent.1",
      GOOGLE_APPLICATION_CREDENTIALS: "/home/runner/key.json",
      POSTGRES_PASSWORD: "postgres",
      POSTGRES_HOST_AUTH_METHOD: "scram-sha-256",
      DATABASE_URL: "postgres://postgres:postgres@localhost/app",
      EMPTY_TOKEN: undefined,
    }),
  ).toEqual([]);
});
