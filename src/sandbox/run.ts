import { WorkerDied } from "./connection.ts";
import { watchRefusals } from "./network/refusals.ts";
import type { Calls } from "./protocol.ts";
import type { Live } from "./backend.ts";
import type { CommandOptions, CommandResult } from "./types.ts";

/** How long after a timeout or an abort a worker may stay silent, before it is ended with all that it runs. */
const PATIENCE_MS = { timeout: 6000, aborted: 2000 };
const NO_OUTPUT = { text: "", bytes: 0, cut: false, failures: [] };
const DEATH =
  "The workspace's processes all ended, background commands too. Its files are kept, and it will be restarted.";

export async function runOn(
  { connection, gateway }: Live,
  command: string,
  options: CommandOptions,
): Promise<CommandResult> {
  if (options.signal.aborted) return { ending: "aborted", output: NO_OUTPUT, refusedHosts: [], ms: 0 };
  const began = performance.now();
  const refusals = watchRefusals(gateway);
  const { lookedUp = [], ...answer } = await supervise(connection, command, options).catch((error: unknown) => {
    refusals([]);
    throw error;
  });
  const { refusedHosts, note } = refusals(lookedUp);
  const notes = [answer.note, note].filter(Boolean).join(" ");
  return { ...answer, note: notes || undefined, refusedHosts, ms: Math.round(performance.now() - began) };
}

/** Keeps a command's limits even when the worker does not. */
async function supervise(
  connection: Live["connection"],
  command: string,
  { signal, ...options }: CommandOptions,
): Promise<Calls["run"]["answer"]> {
  let ending: CommandResult["ending"] = "killed";
  const timers: NodeJS.Timeout[] = [];
  const giveUpAfter = (ms: number, why: keyof typeof PATIENCE_MS): void => {
    const giveUp = (): void => {
      ending = why;
      void connection.close();
    };
    timers.push(setTimeout(giveUp, Math.min(ms + PATIENCE_MS[why], 2 ** 31 - 1)));
  };
  const call = connection.nextId;
  const abort = (): void => {
    giveUpAfter(0, "aborted");
    connection.call("abort", { call }).catch(() => {});
  };
  giveUpAfter(options.timeoutMs, "timeout");
  signal.addEventListener("abort", abort);
  try {
    return (await connection.call("run", { ...options, command })).answer;
  } catch (error) {
    if (error instanceof WorkerDied) return { ending, output: NO_OUTPUT, note: DEATH };
    throw error;
  } finally {
    timers.forEach(clearTimeout);
    signal.removeEventListener("abort", abort);
  }
}
