import type { Answer, Approve } from "../../../policy/types.ts";
import { visible } from "../../../report/text.ts";
import type { Redactor } from "../../../secrets/redactor.ts";
import { catchInterrupts, isAttended, Keyboard } from "../terminal/input.ts";
import { painter } from "../terminal/output.ts";
import type { Progress } from "./progress.ts";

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
