import { join } from "node:path";
import { shellQuote } from "../../text.ts";
import { RUNNERS } from "./runners.ts";
import type { Runtime } from "./types.ts";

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
    files[`bin/${programs[0]}/.wrapper`] = `#!/bin/sh
reports=${shellQuote(folder)} PATH=:$PATH:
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
    `chmod +x "$reports"/bin/*/.wrapper; for program in "\${wrappers[@]}"; do ln -s .wrapper "$program"; done`,
    "unset reports program wrappers",
  );
  return { ...files, activate: activate.join("\n") };
}
