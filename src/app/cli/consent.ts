import { SetupError } from "../../errors.ts";
import { visible } from "../../report/text.ts";
import { type LocalOptions, prepareLocal } from "../../run/local.ts";
import type { RunSetup } from "../../run/types.ts";
import { probeSandbox } from "../../sandbox/probe.ts";
import { remoteReader } from "./origin.ts";
import { isAttended, Keyboard } from "./terminal/input.ts";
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
