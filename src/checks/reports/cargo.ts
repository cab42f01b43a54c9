import { type RawTest, type Runner, type Runtime, type Session, UNABRIDGED } from "./types.ts";

const TARGET = /^ +(?:Running (?:unittests )?(\S+) \(.*\/([\w-]+)-[\da-f]{16}\)|Doc-tests (\S+))$/;
/** With `--verbose`, Cargo prints the command line in place of the target's file. */
const COMMAND = /^ +Running `.*?\/(?:deps|examples|out)\/([\w-]+)-[\da-f]{16}[ `]/;
const TEST = /^test (.+?)(?: - should panic| - compile(?: fail)?)? \.\.\. (ok$|FAILED|ignored)?/;
const SUMMARY = /^test result: \w+\. (\d+) passed; (\d+) failed; (\d+) ignored; (\d+) measured/;
const UNBUILT = /^error: could not compile `([\w-]+)` \((?:lib test|test "([\w-]+)"|bin "([\w-]+)" test)\)/;
const OVERFLOW = /^thread '(.+)' (?:\(\d+\) )?has overflowed its stack$/;
const STATUS: Record<string, RawTest["status"]> = { ok: "passed", FAILED: "failed", ignored: "skipped" };
const MAX_MESSAGE = 4000;

interface Target {
  scope: string;
  /** Its root file, relative to its package. Empty for doc-tests, and absent where Cargo does not say. */
  source?: string;
}

/** Stable Rust has no report for machines, so this reads what libtest prints. Each test binary is a session. */
function readOutput(lines: string[]): Session[] {
  const sessions: Session[] = [];
  const compiled = new Set<string>();
  let target: Target | undefined;
  let errors = "";
  for (let at = 0; at < lines.length; at++) {
    const line = lines[at] ?? "";
    target = targetOf(line) ?? target;
    if (target && /^running \d+ tests?$/.test(line)) {
      const { session, end } = readBinary(lines, at, target);
      if (session) sessions.push(session);
      // Since the 2024 edition, doc-tests come in two lots.
      [at, target] = [end, target.source === "" ? target : undefined];
    }
    // Clippy and `cargo check` fail in the same words, but say "Checking".
    compiled.add(/^ +Compiling (\S+)/.exec(line)?.[1] ?? "");
    if ((errors || /^error[:[]/.test(line)) && errors.length < MAX_MESSAGE) errors += `${line}\n`;
    const [, name, test, bin] = UNBUILT.exec(line) ?? [];
    if (name && compiled.has(name)) {
      const scope = (test ?? bin ?? name).replaceAll("-", "_");
      const guesses = test ? [`tests/${test}.rs`] : [];
      const tests: RawTest[] = [{ name: "", scope, guesses, status: "not_loaded", message: errors }];
      sessions.push({ runner: "cargo test", tests, complete: true });
    }
  }
  return sessions;
}

function targetOf(line: string): Target | undefined {
  const [isTarget, source = "", binary, documented] = TARGET.exec(line) ?? [];
  if (isTarget) return { scope: binary ?? `${documented} (doc)`, source };
  const scope = COMMAND.exec(line)?.[1];
  return scope ? { scope } : undefined;
}

function readBinary(lines: string[], start: number, target: Target): { session?: Session; end: number } {
  const count = Number(/\d+/.exec(lines[start] ?? "")?.[0]);
  const tests = new Map<string, RawTest>();
  const undecided = new Set<string>();
  let explained: RawTest | undefined;
  let isExplaining = false;
  let at = start + 1;
  let complete = false;
  for (; at < lines.length && !complete; at++) {
    const line = lines[at] ?? "";
    if (!isExplaining && targetOf(line)) break;
    const summary = SUMMARY.exec(line);
    // A test that starts Cargo itself has another summary in its output.
    complete = summary?.slice(1).reduce((sum, part) => sum + Number(part), 0) === count;
    const [, name, word] = (!isExplaining && TEST.exec(line)) || [];
    if (name) tests.set(name, { ...identify(name, target), status: STATUS[word ?? "ok"] ?? "passed" });
    if (name && !word) undecided.add(name);
    // This ends the binary, so no other line says that the test failed.
    const crashed = OVERFLOW.exec(line)?.[1];
    if (crashed && crashed !== "main") {
      tests.set(crashed, { ...identify(crashed, target), status: "failed", message: line });
      undecided.delete(crashed);
    }
    const heading = /^---- (.+) stdout ----$/.exec(line)?.[1];
    if (heading || line === "failures:" || line === "successes:")
      [isExplaining, explained] = [true, tests.get(heading ?? "")];
    else if (explained && (explained.message ??= "").length < MAX_MESSAGE) explained.message += `${line}\n`;
  }
  // The terse format names no test that passes.
  if (complete && count > 0 && tests.size === 0) return { end: at - 1 };
  if (!complete) for (const name of undecided) tests.delete(name);
  // Output that was not captured may part a name from its result or look like one, so the closing list decides.
  const failed = complete ? Number(SUMMARY.exec(lines[at - 1] ?? "")?.[2]) : 0;
  for (const line of lines.slice(Math.max(start, at - 2 - failed), at - 2)) {
    const name = /^ {4}(\S.*)/.exec(line)?.[1];
    if (!name) continue;
    const { message } = tests.get(name) ?? {};
    const isUnbuilt = target.source === "" && message?.includes("Couldn't compile the test.");
    tests.set(name, { ...identify(name, target), status: isUnbuilt ? "not_loaded" : "failed", message });
  }
  return { session: { runner: "cargo test", tests: [...tests.values()], complete }, end: at - 1 };
}

/** A unit test's file follows from its module path. */
export function identify(name: string, { scope, source }: Target): Omit<RawTest, "status"> {
  if (source === undefined) {
    const own = [scope, scope.replaceAll("_", "-")].flatMap((stem) => [`tests/${stem}.rs`, `tests/${stem}/main.rs`]);
    const { guesses = [] } = identify(name, { scope, source: "src/lib.rs" });
    return { scope, name, guesses: [...own, ...guesses, "src/main.rs"] };
  }
  if (!source) return { scope, name: name.replace(/ ?\(line \d+\)/, ""), guesses: name.split(" - ", 1) };
  const folder = source.replace(/[^/]*$/, "");
  const modules = name.split("::", 12).slice(0, -1);
  const paths = modules.map((_, index) => folder + modules.slice(0, modules.length - index).join("/"));
  return { scope, name, guesses: [...paths.flatMap((path) => [`${path}.rs`, `${path}/mod.rs`]), source] };
}

const runtime: Runtime = {
  files: (hooks) => ({ "cargo.sh": hooks }),
  activate: "",
  wrapped: {
    programs: ["cargo"],
    before: `[[ "$* " =~ ^([-+][^ ]*\\ )*(test|t)\\  && " $* " =~ \\ (-q|--quiet)\\  ]] && exec "$BASH" -p "$reports/cargo.sh" "$@"`,
  },
};

/** A quiet run names no test that passes. This keeps the full output for errand, and prints the quiet form. */
const hook = String.raw`words=()
for word; do [[ $word == -q || $word == --quiet ]] || words+=("$word"); done
set -o pipefail
cargo "${"$"}{words[@]}" 2>&1 | tee -a "$(dirname "$0")/${UNABRIDGED}" | awk '
  /^ +(Compiling|Finished|Running|Doc-tests) / { next }
  /^test .* \.\.\. (ok$|FAILED|ignored)/ { printf "%s", / ok$/ ? "." : / FAILED$/ ? "F" : "i"; next }
  { print }'`;

export const cargoTest: Runner = { runtime, hook, readOutput };
