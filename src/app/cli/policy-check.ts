import { existsSync } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import { createInterface } from "node:readline";
import { SetupError } from "../../errors.ts";
import { parseJson } from "../../json.ts";
import { judgeCommand, judgeTool } from "../../policy/commands.ts";
import { judgeWrite } from "../../policy/paths.ts";
import type { Policy, Verdict } from "../../policy/types.ts";
import { visible } from "../../report/text.ts";
import { readLocalPolicy } from "../../run/local.ts";
import { DECISION_EXIT, EXIT } from "./exit-codes.ts";
import { inert, inertJson, painter, printError } from "./terminal/output.ts";

interface Flags {
  policyFile?: string;
  tool?: string;
  write?: string;
  stdin?: boolean;
  json?: boolean;
}

const COLOURS = { allow: "green", ask: "yellow", deny: "red" } as const;

export async function policyCheck(words: string[], flags: Flags): Promise<number> {
  if (words.length > 0 && (flags.stdin || flags.tool || flags.write)) {
    throw new SetupError("Give a command, --tool, --write or --stdin: only one of them.");
  }
  const root = checkoutAround(process.cwd()) ?? process.cwd();
  const policy = readLocalPolicy(root, process.cwd(), flags.policyFile);
  if (flags.stdin) return judgeLines(policy);

  let verdict: Verdict;
  if (flags.tool) verdict = judgeTool(policy, flags.tool);
  else if (flags.write) verdict = judgeWrite(policy, relative(root, resolve(flags.write)));
  else if (words.length > 0) verdict = judgeCommand(policy, words.join(" "));
  else {
    const state = existsSync(join(root, policy.file)) ? "is valid" : "does not exist, so the defaults apply";
    console.log(flags.json ? inertJson({ ...policy, file: undefined }, 2) : `${policy.file} ${state}.`);
    return 0;
  }
  console.log(flags.json ? inertJson(verdict) : inert(describe(verdict)));
  return DECISION_EXIT[verdict.decision];
}

/** A bad line is answered too, so that answers and questions stay in step. */
async function judgeLines(policy: Policy): Promise<number> {
  let code = 0;
  let number = 0;
  for await (const line of createInterface({ input: process.stdin, crlfDelay: Infinity })) {
    number++;
    if (line.trim() === "") continue;
    const command = parseJson(line.trim());
    if (typeof command === "string") {
      console.log(inertJson(judgeCommand(policy, command)));
      continue;
    }
    const error = `Line ${number} is not a JSON string. Write each command in double quotes, such as "npm test".`;
    console.log(inertJson({ decision: "deny", error }));
    printError(error);
    code = EXIT.error;
  }
  return code;
}

function describe(verdict: Verdict): string {
  const decision = painter(process.stdout)(["bold", COLOURS[verdict.decision]], verdict.decision);
  if (verdict.decision === "allow") return decision;
  return `${decision}: ${visible(verdict.reason)}${verdict.mend ? `\nTo allow it: ${visible(verdict.mend)}` : ""}`;
}

function checkoutAround(folder: string): string | undefined {
  if (existsSync(join(folder, ".git"))) return folder;
  return dirname(folder) === folder ? undefined : checkoutAround(dirname(folder));
}
