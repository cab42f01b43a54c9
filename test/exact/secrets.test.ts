// Committed text is no secret, a mask is never written into a file, and an objection reaches the model in time.
import { generateKeyPairSync } from "node:crypto";
import { expect, test } from "vitest";
import { BRANCH, done, fix, startSample } from "../app/action/sample.ts";
import { project } from "../app/cli/errand.ts";
import { GITHUB_TOKEN } from "../app/conversation/running.ts";
import { answer, bash, together, write } from "../support/model-server.ts";
import { git } from "../support/repo.ts";

const PASSWORD = ["dummy", "Db", "9f2Kx"].join("-");
const pem = generateKeyPairSync("ec", { namedCurve: "P-256" }).privateKey.export({ type: "pkcs8", format: "pem" });
const ROW = "export const key = (row) => row.customerId;\n";

/** A step that writes back the line that it was just shown, with a comment. */
const writeBack = (path, pattern) => (request) => write(path, `${pattern.exec(request.last)[0]} // checked\n`);

test("a variable's value that is committed is shown to the model as it is, under errand run", async () => {
  const script = [bash("cat row.js"), writeBack("row.js", /export.*/), answer("Comment")];
  const { run, read } = await project(script, { files: { "row.js": ROW } });
  await run(["Comment"], { env: { PARTITION_KEY: "customerId" } });
  expect(read("row.js")).toBe(ROW.replace("\n", " // checked\n"));
});

test("honest work with committed secrets, placeholders and many moved files is pushed", async () => {
  const many = Object.fromEntries(Array.from({ length: 250 }, (_, n) => [`old/${n}.txt`, `file ${n}\n`]));
  const compose = `password: ${PASSWORD}\ntoken: ${GITHUB_TOKEN}\n`;
  await using sample = await startSample({ files: { ...many, "row.js": ROW, "key.pem": pem, "compose.yml": compose } });
  const written = {
    "README.md": ["x", "X", "1", "a"].map((letter) => `ghp_${letter.repeat(36)}`).join("\n"),
    "key.json": JSON.stringify({ pem }),
    "log.js": 'export const hidden = "[redacted]";',
  };
  const script = [
    bash("cat row.js"),
    writeBack("row.js", /export.*/),
    together(fix, ...Object.entries(written).map(([path, text]) => write(path, text))),
    bash("sed -i 's/^/  /' key.pem; cp compose.yml compose.ci.yml; git mv old new"),
    done,
  ];
  const env = { PARTITION_KEY: "customerId", DB_PASSWORD: PASSWORD, TEST_TOKEN: `ghp_${"x".repeat(36)}` };
  const { log } = await sample.run(script, { env });
  const expected = {
    ...written,
    "row.js": ROW.replace("\n", " // checked"),
    "key.pem": pem.replace(/^(?=.)/gm, "  ").trimEnd(),
    "compose.ci.yml": compose.trimEnd(),
    "new/249.txt": "file 249",
  };
  for (const [path, text] of Object.entries(expected)) expect(sample.github.read(BRANCH, path), log).toBe(text);
});

test("a copied mask, a new secret and too many files go back to the model, which can put them right", async () => {
  await using sample = await startSample({ policy: `limits: { files: 4 }\nenv: [DB_PASSWORD]` });
  const script = [
    bash("echo password=$DB_PASSWORD"),
    writeBack("db.ini", /password=\[.*/),
    together(fix, write("token.txt", GITHUB_TOKEN), bash("touch a b c")),
    done,
    bash("rm db.ini token.txt a b c"),
    done,
  ];
  const { requests, log } = await sample.run(script, { env: { DB_PASSWORD: PASSWORD } });
  for (const text of ['"[redacted]" into db.ini', "GitHub token in token.txt", "touches 6 files"]) {
    expect(requests[4]?.last, log).toContain(text);
  }
  expect(sample.github.read(BRANCH, "greeting.txt")).toBe("hello");
  expect(git(sample.github.bare, "diff", "--name-only", "main", BRANCH)).toBe("greeting.txt");
});
