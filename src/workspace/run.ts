import { WorkerDied } from "./connection.ts";
import type { Live } from "./tenancy.ts";
import type { CommandOptions, CommandResult } from "./types.ts";

/** How long after a timeout or an abort a worker may stay silent, before it is ended with all that it runs. */
const PATIENCE_MS = { timeout: 6000, aborted: 2000 };
const MAX_REFUSALS = 20;
const NO_OUTPUT = { text: "", bytes: 0, cut: false, failures: [] };

/** Has a worker run a command, and keeps its limits even when the worker does not. */
export async function runOn(
  { connection, gateway }: Live,
  command: string,
  options: CommandOptions,
): Promise<CommandResult> {
  const { signal, ...rest } = options;
  if (signal.aborted) return { ending: "aborted", output: NO_OUTPUT, refusedHosts: [], ms: 0 };
  const began = performance.now();
  const refused = new Map<string, CommandResult["refusedHosts"][number]>();
  const unwatch = gateway?.watch(
    ({ host, reason, mend }) => refused.size < MAX_REFUSALS && refused.set(host, { host, reason, mend }),
  );

  let ending: CommandResult["ending"] = "killed";
  const giveUp = (why: keyof typeof PATIENCE_MS, afterMs: number): NodeJS.Timeout =>
    setTimeout(
      () => {
        ending = why;
        void connection.close();
      },
      Math.min(afterMs + PATIENCE_MS[why], 2 ** 31 - 1),
    );
  const timers = [giveUp("timeout", options.timeoutMs)];
  const call = connection.nextId;
  const abort = (): void => {
    timers.push(giveUp("aborted", 0));
    connection.call("abort", { call }).catch(() => {});
  };
  signal.addEventListener("abort", abort);

  try {
    const { answer } = await connection.call("run", { ...rest, command }).catch((error: unknown) => {
      if (!(error instanceof WorkerDied)) throw error;
      const note =
        "The workspace's processes all ended, background commands too. Its files are kept, and it will be restarted.";
      return { answer: { ending, output: NO_OUTPUT, note } };
    });
    return { ...answer, refusedHosts: [...refused.values()], ms: Math.round(performance.now() - began) };
  } finally {
    timers.forEach(clearTimeout);
    signal.removeEventListener("abort", abort);
    unwatch?.();
  }
}
