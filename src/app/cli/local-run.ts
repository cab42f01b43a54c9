import { SetupError } from "../../errors.ts";
import type { Answer, Approve } from "../../policy/types.ts";
import { visible } from "../../report/text.ts";
import { type LocalOptions, prepareLocal } from "../../run/local.ts";
import type { RunSetup } from "../../run/types.ts";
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
export async function prepareWithConsent(flags: Omit<LocalOptions, "cwd" | "env">): Promise<Omit<RunSetup, "onEvent">> {
  if (!flags.model?.trim()) {
    throw new SetupError("No model is named. Give --model or set ERRAND_MODEL, such as anthropic/claude-sonnet-5-6.");
  }
  const options = { ...flags, cwd: process.cwd(), env: process.env, readRemote: remoteReader(process.env) };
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

/** Gives work the terminal: Ctrl-C aborts `signal`, and `approve` asks the person there, if there is one. */
export async function withTerminal<T>(
  progress: Progress,
  redactor: Redactor,
  work: (terminal: { signal: AbortSignal; approve?: Approve }) => Promise<T>,
): Promise<T> {
  const { signal, interrupt, close } = catchInterrupts((text) => progress.say(text));
  const keyboard = isAttended() ? new Keyboard(interrupt) : undefined;
  try {
    return await work({ signal, approve: keyboard && terminalApprover(keyboard, progress, redactor) });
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
