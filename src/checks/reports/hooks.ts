import { join } from "node:path";
import * as z from "zod/mini";
import { shellQuote } from "../../text.ts";
import { RUNNERS } from "./runners.ts";
import { CUT_SHORT, type Runtime, type Session } from "./types.ts";

/** The hooks, the wrappers, and the script `activate` that puts them to use. */
export function hookFiles(folder: string): Record<string, string> {
  const hooks = new Map<Runtime, string>();
  for (const runner of RUNNERS) {
    if ("hook" in runner) hooks.set(runner.runtime, `${hooks.get(runner.runtime) ?? ""}${runner.hook}\n`);
  }
  const files: Record<string, string> = {};
  const activate = [`reports=${shellQuote(folder)}`];
  for (const [runtime, source] of hooks) {
    Object.assign(files, runtime.files(source));
    activate.push(runtime.activate);
    if (!runtime.wrapped) continue;
    const { programs, before = "" } = runtime.wrapped;
    const bin = join(folder, "bin", programs[0] ?? "");
    // The wrapper leaves PATH first, or a version manager's shim could find it again without end.
    files[`bin/${programs[0]}/.body`] = `reports=${shellQuote(folder)} PATH=:$PATH:
while case $PATH in *:${shellQuote(bin)}:*) ;; *) false ;; esac; do PATH=\${PATH%%:${shellQuote(bin)}:*}:\${PATH#*:${shellQuote(bin)}:}; done
PATH=\${PATH#:}; PATH=\${PATH%:}
${runtime.activate}
${before}
exec "\${0##*/}" "$@"
`;
    activate.push(
      `for program in ${programs.join(" ")}; do type -P $program >/dev/null && wrappers+=(${shellQuote(bin)}/$program); done`,
      `PATH=${shellQuote(bin)}:$PATH`,
    );
  }
  activate.push(
    // dash would drop variables such as INPUT_MY-NAME, and without -p bash would run $BASH_ENV again.
    `for program in "$reports"/bin/*; do printf '#!%s -p\\n%s\\n' "$BASH" "$(<"$program/.body")" >"$program/.wrapper"; done`,
    `chmod +x "$reports"/bin/*/.wrapper; for program in "\${wrappers[@]}"; do ln -s .wrapper "$program"; done`,
    "unset reports program wrappers",
  );
  return { ...files, activate: activate.join("\n") };
}

const text = z.optional(z.string());
const status = z.enum(["passed", "failed", "skipped", "not_loaded"]);
const Event = z.object({
  session: z.string(),
  runner: text,
  test: z.optional(
    z.object({
      name: z.string(),
      status,
      file: text,
      scope: text,
      message: text,
      raisedIn: text,
      retried: z.optional(z.boolean()),
    }),
  ),
  end: z.optional(z.boolean()),
});

/** Reads the lines of JSON that hooks append to one file: a session's `runner`, each `test`, and its `end`. */
export function readEvents(lines: string[]): Session[] {
  const sessions = new Map<string, Session>();
  for (const line of lines) {
    if (!line) continue;
    const event = parse(line);
    if (event?.runner) sessions.set(event.session, { runner: event.runner, tests: [], complete: false });
    const session = event && sessions.get(event.session);
    // What follows damage cannot be trusted, and throwing on each of a million bad lines would be slow.
    if (!event || !session) return [...sessions.values(), CUT_SHORT];
    if (event.test) session.tests.push(event.test);
    if (event.end) session.complete = true;
  }
  return [...sessions.values()];
}

function parse(line: string): z.infer<typeof Event> | undefined {
  try {
    return Event.parse(JSON.parse(line));
  } catch {
    return undefined;
  }
}
