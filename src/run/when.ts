import { unlessAborted } from "../abort.ts";
import { SetupError } from "../errors.ts";
import type { RunContext } from "./context.ts";

/** Runs a job's `when`, apart from the model's files. Gives its output when there is work, else undefined. */
export async function askWhen(
  { setup, workspaces }: RunContext,
  command: string,
  signal: AbortSignal,
): Promise<string | undefined> {
  const { start, policy } = setup;
  const workspace = await unlessAborted(
    workspaces.open({ commit: start.commit, tree: start.tree, purpose: "scratch" }),
    signal,
  );
  try {
    const { ending, exitCode, output } = await workspace.run(command, {
      timeoutMs: policy.limits.check_timeout,
      signal,
    });
    signal.throwIfAborted();
    // A command that could not run says nothing about whether there is work, and must not pass for a quiet night.
    if (ending !== "exited" || exitCode === 126 || exitCode === 127) {
      const what = ending === "timeout" ? 'ran past "limits.check_timeout"' : "could not run";
      throw new SetupError(`The job's "when" (${command}) ${what}. Fix it in ${policy.file}.\n${output.text}`.trim());
    }
    return exitCode === 0 ? output.text : undefined;
  } finally {
    await workspace.close();
  }
}
