import { randomBytes } from "node:crypto";
import { join } from "node:path";
import { stripVTControlCharacters } from "node:util";
import type { CommandOptions, CommandResult, Workspace } from "../../sandbox/types.ts";
import { shellQuote } from "../../text.ts";
import type { TestReport } from "../types.ts";
import { hookFiles, readEvents } from "./hooks.ts";
import { mergeSessions, resolveGuesses, withoutRepeats, withRerunsJoined } from "./merge.ts";
import { RUNNERS } from "./runners.ts";
import { CUT_SHORT, type Session, UNABRIDGED } from "./types.ts";

/** For each of the events, the output, and the XML files together. */
const MAX_BYTES = 64 * 2 ** 20;

export interface ReportOptions extends CommandOptions {
  /**
   * Test files, relative to the checkout. A runner that can leaves out the rest; others run everything. Judge such a run
   * by its report, since a coverage threshold may fail it.
   */
  only?: string[];
}

/** Runs a command as `workspace.run` does, and reads each test's result from the runners that it starts. */
export async function runWithReport(
  workspace: Workspace,
  command: string,
  { only = [], ...options }: ReportOptions,
): Promise<{ result: CommandResult; report?: TestReport }> {
  // Node.js counts every file outside a node_modules against the project's coverage threshold.
  const name = `errand-reports-${randomBytes(8).toString("hex")}/node_modules`;
  const folder = join((await workspace.read("/tmp", 0)).path, name);
  try {
    const files = hookFiles(folder);
    if (only.length > 0) files.only = only.map((path) => join(workspace.root, path)).join("\0");
    await Promise.all(
      Object.entries(files).map(([name, text]) => workspace.write(join(folder, name), Buffer.from(text))),
    );
    // On the command's first line, so that the shell's messages keep their line numbers.
    const result = await workspace.run(`. ${shellQuote(join(folder, "activate"))}; ${command}`, options);
    // Nobody waits for the report of a run that was stopped, and its worker may be gone.
    if (result.ending === "aborted") return { result };
    const sessions = await collect(workspace, folder, result);
    if (sessions.length > 0 && result.ending !== "exited") sessions.push(CUT_SHORT);
    const merged = result.exitCode === 0 ? withRerunsJoined(sessions) : sessions;
    return { result, report: mergeSessions(merged, workspace.root) };
  } finally {
    // A process that the command left behind may still start Node.js, which fails without its preload.
    const clear = `cd ${shellQuote(folder)} && rm -rf ./* && : >preload.cjs`;
    const clearing = workspace.run(clear, ownLimits()).catch(() => {});
    if (!options.signal.aborted) await clearing;
  }
}

async function collect(workspace: Workspace, folder: string, { output, savedTo }: CommandResult): Promise<Session[]> {
  const textOf = async (path: string): Promise<{ text: string; isCut: boolean }> => {
    const entry = await workspace.read(path, MAX_BYTES);
    return entry.kind === "file"
      ? { text: entry.bytes.toString(), isCut: entry.size > MAX_BYTES }
      : { text: "", isCut: false };
  };
  const printedBy = async (script: string): ReturnType<typeof textOf> => {
    const file = join(folder, "printed");
    await workspace.run(
      `cd ${shellQuote(workspace.root)} && { ${script}; } | head -c ${MAX_BYTES + 1} >${shellQuote(file)}`,
      ownLimits(),
    );
    return textOf(file);
  };
  const marked = (sessions: Session[], isCut: boolean): Session[] =>
    isCut && sessions.length > 0 ? [...sessions, CUT_SHORT] : sessions;

  const [events, unabridged, printed, xml] = await Promise.all([
    textOf(join(folder, "events")),
    textOf(join(folder, UNABRIDGED)),
    savedTo ? textOf(savedTo) : { text: output.text, isCut: output.cut },
    // Maven and Gradle copy the tests' own samples into `test-classes` and `resources`.
    printedBy(
      `find . ${shellQuote(workspace.temp)} \\( -name node_modules -o -name .git -o -name test-classes -o -name resources \\) -prune -o -type f -iname '*.xml' -newer ${shellQuote(join(folder, "activate"))} ` +
        `-exec grep -l '<testsuite' {} + | sort | while IFS= read -r file; do cat "$file"; printf '\\0'; done`,
    ),
  ]);
  const hooked = marked(readEvents(events.text.split("\n")), events.isCut);
  const lines = stripVTControlCharacters(`${printed.text}\n${unabridged.text}`).split(/\r?\n/);
  const fromOutput = RUNNERS.flatMap((runner) => ("readOutput" in runner ? runner.readOutput(lines) : []));
  const fromXml = xml.text ? xml.text.split("\0").flatMap((await import("./junit.ts")).readJunit) : [];
  const others = [
    ...marked(withoutRepeats(hooked, fromOutput, workspace.root), printed.isCut || unabridged.isCut),
    ...marked(withoutRepeats([...hooked, ...fromOutput], fromXml, workspace.root), xml.isCut),
  ];
  const unplaced = others.flatMap(({ tests }) => tests).filter(({ guesses }) => guesses);
  if (unplaced.length > 0)
    resolveGuesses(unplaced, (await printedBy("git ls-files -zco --exclude-standard")).text.split("\0"));
  return [...hooked, ...others];
}

function ownLimits(): CommandOptions {
  return { timeoutMs: 60_000, signal: new AbortController().signal };
}
