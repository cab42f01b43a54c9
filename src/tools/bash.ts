import { resolve } from "node:path";
import * as z from "zod/mini";
import { judgeCommand } from "../policy/commands.ts";
import type { CommandResult } from "../sandbox/types.ts";
import { outputKindOf } from "./output-kind.ts";
import { describeRefusal, hostObjection } from "./permissions.ts";
import { createRepeats } from "./repeats.ts";
import { defineTool, type Tool } from "./tool.ts";

const HEARTBEAT_SECONDS = 60;

export function bash(): Tool {
  const repeats = createRepeats();
  return defineTool({
    name: "bash",
    description:
      "Run a command in a new shell, without stdin. Long logs are condensed and saved. timeout: seconds. background: keep it running, e.g. a server.",
    args: { command: z.string(), timeout: z.optional(z.number()), background: z.optional(z.boolean()) },
    label: ({ command }) => `$ ${command}`,
    forget: repeats.forget,

    async run({ command, timeout, background }, { workspace, policy, signal, emit, permit, touch }) {
      if (command.trim() === "") throw new Error("Not run: command is empty.");
      await permit(judgeCommand(policy, command));
      const max = policy.limits.command_timeout;
      const timeoutMs = timeout !== undefined && timeout > 0 ? Math.min(Math.ceil(timeout * 1000), max) : max;

      const kind = outputKindOf(command);
      let seconds = 0;
      const heartbeat = setInterval(() => {
        seconds += HEARTBEAT_SECONDS;
        emit({ type: "still_running", label: command.trim().split("\n", 1).join("").slice(0, 200), seconds });
      }, HEARTBEAT_SECONDS * 1000);
      const result = await workspace
        .run(command, { timeoutMs, signal, background, isReading: kind === "code" })
        .finally(() => clearInterval(heartbeat));

      for (const path of pathsIn(command)) touch(resolve(workspace.cwd, path));
      const refusals = result.refusedHosts.map(hostObjection);
      for (const refusal of refusals) emit({ type: "refusal", refusal });
      const printed = result.output.text.replace(/\n+$/, "");
      const lines = [
        kind === "log" ? repeats.fold(printed) : printed,
        result.savedTo && `[full output: ${result.savedTo}]`,
        describeEnding(result, timeoutMs, max),
        result.note && `[${result.note}]`,
        ...refusals.map(describeRefusal),
      ];
      const isError = result.ending !== "running" && (result.ending !== "exited" || result.exitCode !== 0);
      return { text: lines.filter(Boolean).join("\n") || "[no output]", isError };
    },
  });
}

function describeEnding({ ending, exitCode }: CommandResult, timeoutMs: number, max: number): string | undefined {
  switch (ending) {
    case "exited":
      return exitCode === 0 ? undefined : `[exit code ${exitCode}]`;
    case "timeout":
      return `[timed out after ${timeoutMs / 1000} s${timeoutMs === max ? ", the most allowed," : ""} and was killed. Run less at once, or use background.]`;
    case "aborted":
      return "[killed: the run is stopping]";
    case "killed":
      return "[killed]";
    case "running":
      return "[running in the background]";
  }
}

/** Words that may name a file or a folder. A wrong guess is harmless, since no instruction file covers it. */
function pathsIn(command: string): string[] {
  return command.slice(0, 2000).match(/[\w.@+-]*\/[\w.@+/-]*|(?<=\bcd )[\w.@+-]+/g) ?? [];
}
