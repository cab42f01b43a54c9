import { spawnSync } from "node:child_process";
import { existsSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { judgeCommand } from "../../src/policy/commands.ts";
import { parsePolicy } from "../../src/policy/parse.ts";
import { lacks } from "../support/needs.ts";
import { tempDir } from "../support/repo.ts";

const policy = parsePolicy("commands: { deny: [launch rocket] }", "errand.yml");

const single = (text) => `'${text.replaceAll("'", "'\\''")}'`;
const double = (text) => `"${text.replace(/[\\"$`]/g, "\\$&")}"`;
const ansi = (text) => `$'${text.replace(/[^a-m ]/g, (c) => `\\x${c.charCodeAt(0).toString(16).padStart(2, "0")}`)}'`;
const escaped = (text) => text.replace(/[^]/g, (c) => (c === "\n" ? "$'\\n'" : `\\${c}`));
const quoting = fc.constantFrom(single, double, ansi, escaped);

const letter = fc.oneof(
  quoting,
  fc.constantFrom(
    String,
    String,
    (c) => `${c}""`,
    (c) => `${c}\\\n`,
  ),
);
const spelled = (word) =>
  fc.tuple(...Array.from(word, (c) => letter.map((quote) => quote(c)))).map((all) => all.join(""));

const PREFIXES = ["env", "env -u X A=b", "timeout -k 1 60", "nice -n 1", "nohup", "stdbuf -o0", "xargs -n 9"];
const prefix = fc
  .array(fc.constantFrom(...PREFIXES), { maxLength: 2 })
  .map((all) => all.map((one) => `${one} `).join(""));

/** Each takes a script and gives one that runs it. `id` keeps names apart at each depth. */
const NESTINGS = [
  (script) => `true && { ${script}\n}`,
  (script) => `( ${script}\n) | cat`,
  (script) => `echo a; ${script}\necho b # done`,
  (script) => `if true; then ${script}\nfi`,
  (script) => `for i in 1; do ${script}\ndone`,
  (script) => `until true; do :; done; ! time { ${script}\n}`,
  (script) => `case a in (a) ${script}\n;; esac`,
  (script, _, id) => `f${id}() { ${script}\n}; f${id}`,
  (script) => `echo "a $( ${script}\n) b"`,
  (script) => `x=$( ${script}\n)`,
  (script) => `: \${unset:-$( ${script}\n)}`,
  (script) => `: $(( $( ${script}\n) + 0 ))`,
  (script) => `[[ -z $( ${script}\n) ]]`,
  (script) => `cat <( ${script}\n)`,
  (script) => `cat <<< "$( ${script}\n)"`,
  (script) => `echo \`${script.replace(/[\\`$]/g, "\\$&")}\n\``,
  (script, _, id) => `cat <<END${id}\n$( ${script}\n)\nEND${id}`,
  (script, _, id) => `bash <<'END${id}'\n${script}\nEND${id}`,
  (script, _, id) => `bash <<END${id}\n${script.replace(/[\\`$]/g, "\\$&")}\nEND${id}`,
  (script, quote) => `bash <<< ${quote(script)}`,
  (script, quote) => `eval ${quote(script)}`,
  (script, quote) => `command builtin eval -- ${quote(script)}`,
  (script, quote) => `(trap ${quote(script)} EXIT)`,
  (script, quote, _, before) => `${before}bash -c ${quote(script)}`,
  (script, quote, _, before) => `${before}/bin/bash --norc -o pipefail -uc ${quote(script)} name`,
  (script, quote) => `find . -maxdepth 0 -exec bash -c ${quote(script)} \\;`,
];

function disguised(program, action) {
  const options = fc.constantFrom("", "-v ", "-C x ", "--config=y ");
  const layers = fc.array(fc.tuple(fc.constantFrom(...NESTINGS), quoting, prefix), { maxLength: 4 });
  return fc
    .tuple(prefix, spelled(program), options, spelled(action), layers)
    .map(([before, name, flags, word, all]) =>
      all.reduce(
        (script, [nest, quote, more], id) => nest(script, quote, id, more),
        `${before}${name} ${flags}${word} now`,
      ),
    );
}

test("no nesting or quoting of a denied command is allowed", () => {
  const denied = fc.oneof(disguised("launch", "rocket"), disguised("git", "push"), disguised("npm", "publish"));
  fc.assert(
    fc.property(denied, (line) => judgeCommand(policy, line).decision === "deny"),
    { seed: 1, numRuns: 4000 },
  );
});

test("the same nestings and quotings of a harmless command are allowed", () => {
  fc.assert(
    fc.property(disguised("launch", "tests"), (line) => judgeCommand(policy, line).decision === "allow"),
    { seed: 2, numRuns: 2000 },
  );
});

test.skipIf(lacks("bash", "timeout", "stdbuf"))("bash really runs the command inside those disguises", () => {
  const dir = tempDir();
  writeFileSync(join(dir, "launch"), `#!/bin/sh\ncase "$*" in *"rocket now") : > "${dir}/ran";; esac\n`, {
    mode: 0o755,
  });
  for (const line of fc.sample(disguised("launch", "rocket"), { seed: 3, numRuns: 100 })) {
    rmSync(join(dir, "ran"), { force: true });
    spawnSync("bash", ["--norc", "-c", line], {
      cwd: dir,
      env: { PATH: `${dir}:${process.env.PATH}` },
      stdio: "ignore",
    });
    expect(existsSync(join(dir, "ran")), line).toBe(true);
  }
});

test("any text at all gets a verdict", () => {
  const pieces = [..."$(){}[]<>|&;'\"`\\\n #=*-", "bash", "env", "-c", "eval", "<<", "git", "xargs", "find", "-exec"];
  fc.assert(
    fc.property(fc.array(fc.constantFrom(...pieces), { maxLength: 30, size: "max" }), (parts) =>
      ["allow", "ask", "deny"].includes(judgeCommand(policy, parts.join("")).decision),
    ),
    { seed: 4, numRuns: 5000 },
  );
});
