import { SetupError } from "../../errors.ts";
import type { Answer, Approve } from "../../policy/types.ts";
import { visible } from "../../report/text.ts";
import { type LocalSetup, prepareLocal, type RunFlags } from "../../run/local.ts";
import { openSession } from "../../run/session.ts";
import type { Result, RunEvent, Task } from "../../run/types.ts";
import { probeSandbox } from "../../sandbox/probe.ts";
import type { Redactor } from "../../secrets/redactor.ts";
import { remoteReader } from "./checkout.ts";
import type { Progress } from "./run/progress.ts";
import { catchInterrupts, isAttended, Keyboard } from "./terminal/input.ts";
import { painter } from "./terminal/output.ts";

/**
 * Prepares a run from the command line's flags. Where there is no sandbox, a person at the terminal may go on
 * without one, and is then asked about each command that no rule allows. With nobody there, the run fails later.
 */
export async function prepareWithConsent(flags: RunFlags): Promise<LocalSetup> {
  if (!flags.model?.trim()) {
    throw new SetupError("No model is named. Give --model or set ERRAND_MODEL, such as anthropic/claude-sonnet-5-6.");
  }
  const options = { ...flags, cwd: process.cwd(), env: process.env, readRemote: remoteReader() };
  if (flags.sandbox !== undefined || !isAttended()) return prepareLocal(options);
  const probe = await probeSandbox();
  if (!("problem" in probe)) return prepareLocal(options);

  if (!(await agrees(probe.problem))) throw new SetupError("Nothing was run, because there is no sandbox.");
  const setup = await prepareLocal({ ...options, sandbox: "off" });
  const { commands } = setup.policy;
  const cautious = { ...commands, default: commands.default === "deny" ? "deny" : "ask" } as const;
  return { ...setup, policy: { ...setup.policy, commands: cautious } };
}

async function agrees(problem: string): Promise<boolean> {
  const paint = painter(process.stderr);
  const interrupt = new AbortController();
  const keyboard = new Keyboard(() => interrupt.abort());
  process.stderr.write(
    `${paint(["bold", "yellow"], "There is no sandbox here.")} ${paint("dim", visible(problem))}\n\n` +
      "errand can work in place instead. It then edits your files directly, and asks before each command that the\n" +
      "policy does not list. Commands and checks run with your own rights, files and network.\n\n" +
      paint("bold", "Go on without a sandbox? [y/N] "),
  );
  // Enter alone arrives as the empty key.
  const answer = await keyboard.choose({ y: true, yes: true, n: false, no: false, "": false }, interrupt.signal);
  keyboard.close();
  process.stderr.write(answer ? "yes\n\n" : "no\n");
  return answer === true;
}

const KEYS: Record<string, Answer> = { y: "allow", yes: "allow", a: "always", n: "deny", no: "deny", v: "never" };

const ECHOES: Record<Answer, string> = {
  allow: "Allowed.",
  always: "Allowed for the rest of this run.",
  deny: "Denied.",
  never: "Denied for the rest of this run.",
};

/**
 * Performs the task, closes the session, and gives what `after` makes of the result. Until then Ctrl-C only stops the
 * work, and the policy's questions go to the person at the terminal, if there is one.
 */
export async function performInTerminal<T>(
  setup: LocalSetup,
  task: Task,
  progress: Progress,
  after: (result: Result, diff: string) => T | Promise<T>,
): Promise<T & { wasInterrupted: boolean }> {
  const { signal, interrupt, close } = catchInterrupts((text) => progress.say(text));
  const keyboard = isAttended() ? new Keyboard(interrupt) : undefined;
  let diff = "";
  const onEvent = (event: RunEvent): void => {
    if (event.type === "outcome") diff = event.diff;
    progress.add(event);
  };
  try {
    const approve = keyboard && terminalApprover(keyboard, progress, setup.redactor);
    const session = openSession({ ...setup, approve, onEvent });
    const result = await session.perform(task, { signal });
    // Closed first, because the checkout must not change under a live workspace.
    await session.close().catch((error: unknown) => result.notices.push(`Cleaning up failed: ${String(error)}`));
    return { ...(await after(result, diff)), wasInterrupted: signal.aborted };
  } finally {
    progress.close();
    keyboard?.close();
    close();
  }
}

function terminalApprover(keyboard: Keyboard, progress: Progress, redactor: Redactor): Approve {
  const paint = painter(process.stderr);

  return async ({ kind, subject, reason }, signal) => {
    // The subject is shown in full, because the person approves exactly this text.
    const lines = visible(redactor.redactHeld(subject)).split("\n");
    const length = lines.length > 1 || subject.length > 400 ? ` (${subject.length} characters, shown above)` : "";
    const choices = "[y] yes  [a] always  [n] no  [v] never";
    const question = [
      ...lines.map((line) => `${paint("yellow", "┃")} ${paint("bold", line)}`),
      `${paint("yellow", "┃")} ${paint("dim", visible(redactor.redact(reason)))}`,
      `${paint(["bold", "yellow"], `Allow this ${kind}${length}?`)} ${choices}  ${paint("dim", "(no after 60s)")}`,
    ];
    const answer = await progress.interrupt(question.join("\n"), keyboard.choose(KEYS, signal));
    progress.say(answer ? ECHOES[answer] : "No answer, so it is denied.");
    return answer ?? "deny";
  };
}
