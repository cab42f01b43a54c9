import { identify } from "./cargo.ts";
import type { RawTest, Runner, Session } from "./types.ts";

const START = /^ +Starting \d+ tests? across \d+ binar/;
const RESULT = /^ *(?:TRY (\d+) )?([A-Z][A-Z +-]*?) +\[ *[\d.]*s?\] (?:\([^)]*\) )?(\S+) +(\S+)$/;
const SUMMARY = /^ +Summary \[ *[\d.]+s\] (\d+)(?:\/\d+)? tests? run: (\d+) passed/;
const STATUS: Record<string, RawTest["status"]> = { PASS: "passed", LEAK: "passed", SKIP: "skipped" };
const NO_RESULT = /^(START|RETRY|DELAY|SLOW|SETUP|TERM)/;
const MAX_MESSAGE = 4000;

/** Reads the status lines of `cargo nextest run`, whose formats for machines are experimental or need settings. */
function readOutput(lines: string[]): Session[] {
  const sessions: Session[] = [];
  let tests: Map<string, RawTest> | undefined;
  let last: RawTest | undefined;
  for (const line of lines) {
    const [, attempt = "1", word = "", binary = "", name] = (tests && RESULT.exec(line)) ?? [];
    const [, ran, passed] = SUMMARY.exec(line) ?? [];
    if (START.test(line)) [tests, last] = [new Map(), undefined];
    else if (tests && ran) {
      const all = [...tests.values()];
      const count = (wanted: string): number => all.filter(({ status }) => status === wanted).length;
      // A profile may leave out the lines of passing tests, and then these are no report.
      if (count("passed") === Number(passed) && count("passed") + count("failed") === Number(ran))
        sessions.push({ runner: "cargo nextest", tests: all, complete: true });
      [tests, last] = [undefined, undefined];
    } else if (name && !NO_RESULT.test(word)) {
      const [crate = "", target] = binary.split("::");
      const scope = (target?.replace(/.*\//, "") ?? crate).replaceAll("-", "_");
      const source = !target ? "src/lib.rs" : target.startsWith("bin/") ? "src/main.rs" : `tests/${target}.rs`;
      last = { ...identify(name, { scope, source }), status: STATUS[word] ?? "failed", retried: attempt !== "1" };
      tests?.set(`${binary} ${name}`, last);
    } else if (last?.status === "failed" && / panicked at /.test(line)) last.message = `${line.trim()}\n`;
    else if (last?.message && last.message.length < MAX_MESSAGE) last.message += `${line.trim()}\n`;
  }
  return tests ? [...sessions, { runner: "cargo nextest", tests: [...tests.values()], complete: false }] : sessions;
}

export const nextest: Runner = { readOutput };
