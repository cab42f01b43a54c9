import { randomBytes } from "node:crypto";
import { join } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { quoted } from "../../sandbox/paths.ts";
import type { CommandOptions, CommandResult, Workspace } from "../../sandbox/types.ts";
import type { TestReport } from "../types.ts";
import { readEvents } from "./events.ts";
import { mergeSessions } from "./merge.ts";
import { RUNNERS } from "./runners.ts";
import type { Runtime, Session } from "./types.ts";

const MAX_BYTES = 64 * 2 ** 20;
const CUT_SHORT: Session = { runner: "", tests: [], complete: false };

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
  { only, ...options }: ReportOptions,
): Promise<{ result: CommandResult; report?: TestReport }> {
  const folder = join((await workspace.read("/tmp", 0)).path, `errand-reports-${randomBytes(8).toString("hex")}`);
  // With a signal of their own, so that a run that was stopped is still read and cleared away.
  const shell = (script: string): Promise<CommandResult> =>
    workspace.run(script, { timeoutMs: 30_000, signal: new AbortController().signal });
  const read = async (path: string, parse: (text: string) => Session[]): Promise<Session[]> => {
    const entry = await workspace.read(path, MAX_BYTES);
    if (entry.kind !== "file") return [];
    const sessions = parse(entry.bytes.toString());
    return entry.size > MAX_BYTES && sessions.length > 0 ? [...sessions, CUT_SHORT] : sessions;
  };

  try {
    const settings = JSON.stringify({ only: only?.map((path) => join(workspace.root, path)) });
    const files = Object.entries({ ...hookFiles(folder), "settings.json": settings });
    await Promise.all(files.map(([name, text]) => workspace.write(join(folder, name), Buffer.from(text))));
    // On the command's first line, so that the shell's messages keep their line numbers.
    const result = await workspace.run(`. ${quoted(join(folder, "activate"))}; ${command}`, options);

    const sessions = await read(join(folder, "events"), (text) => readEvents(text.split("\n")));
    const printed = result.savedTo ? await read(result.savedTo, readOutput) : readOutput(result.output.text);
    const all = [...sessions, ...printed];
    if (all.length > 0 && result.ending !== "exited") all.push(CUT_SHORT);
    return { result, report: mergeSessions(all, workspace.root) };
  } finally {
    // A process that the command left behind may still start Node.js, which fails without its preload.
    await shell(`cd ${quoted(folder)} && rm -rf events python *.xml && : >preload.cjs`).catch(() => {});
  }
}

function readOutput(text: string): Session[] {
  const lines = stripVTControlCharacters(text).split(/\r?\n/);
  return RUNNERS.flatMap((runner) => ("readOutput" in runner ? runner.readOutput(lines) : []));
}

/** The hooks, the wrappers, and the script `activate` that puts them to use. */
function hookFiles(folder: string): Record<string, string> {
  const hooks = new Map<Runtime, string>();
  for (const runner of RUNNERS) {
    if ("hook" in runner) hooks.set(runner.runtime, `${hooks.get(runner.runtime) ?? ""}${runner.hook}\n`);
  }
  const files: Record<string, string> = {};
  const activate = [`reports=${quoted(folder)}`];
  for (const [runtime, source] of hooks) {
    Object.assign(files, runtime.files(source));
    activate.push(runtime.activate);
    if (!runtime.wrapped) continue;
    const { programs, before = "" } = runtime.wrapped;
    const bin = join(folder, "bin", programs[0] ?? "");
    // The wrapper leaves PATH first, or a version manager's shim could find it again without end.
    files[`bin/${programs[0]}/.wrapper`] = `#!/bin/sh
reports=${quoted(folder)} PATH=:$PATH:
while case $PATH in *:${quoted(bin)}:*) ;; *) false ;; esac; do PATH=\${PATH%%:${quoted(bin)}:*}:\${PATH#*:${quoted(bin)}:}; done
PATH=\${PATH#:}; PATH=\${PATH%:}
${runtime.activate}
${before}
exec "\${0##*/}" "$@"
`;
    activate.push(
      `for program in ${programs.join(" ")}; do type -P $program >/dev/null && wrappers+=(${quoted(bin)}/$program); done`,
      `PATH=${quoted(bin)}:$PATH`,
    );
  }
  activate.push(
    `chmod +x "$reports"/bin/*/.wrapper; for program in "\${wrappers[@]}"; do ln -s .wrapper "$program"; done`,
    "unset reports program wrappers",
  );
  return { ...files, activate: activate.join("\n") };
}
