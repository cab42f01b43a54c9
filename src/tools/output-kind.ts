import { readLine } from "../policy/shell/invocations.ts";

const PRINTERS = /^(cat|nl|sed|awk|head|tail|diff|bat)$/;
const LISTERS = /^(ls|git)$/;
const QUIET = /^(cd|echo|printf|pwd|wc|true|false)$/;

/**
 * What a command line prints. `code`: only files and diffs that the model asked to read. `mixed`: some code, as a
 * search shows. `log`: what programs have to say, filtered or not.
 */
export function outputKindOf(line: string): "code" | "mixed" | "log" {
  const commands = readLine(line).invocations.map(({ words }) => words);
  const has = (programs: RegExp): boolean => commands.some(([program = ""]) => programs.test(program));
  const printsFiles = commands.some(printsFile);
  const onlyReads =
    commands.every(([program = ""]) => [PRINTERS, LISTERS, QUIET].some((programs) => programs.test(program))) &&
    !commands.flat().some((word) => /\.(log|out)$/.test(word));
  // With no listing to filter, a printer that names no file has one as its input.
  if (onlyReads && (printsFiles || (has(PRINTERS) && !has(LISTERS)))) return "code";
  return printsFiles || commands.some(searchesFiles) || has(/^xargs$/) ? "mixed" : "log";
}

function printsFile([program = "", ...args]: string[]): boolean {
  if (program === "git") return args.some((arg) => /^(diff|show|blame|-p|--patch)$/.test(arg));
  if (program === "sed" && args.some((arg) => arg.startsWith("-i"))) return false;
  // The first operand of sed and awk is their script.
  return PRINTERS.test(program) && countOperands(args) > (/^(sed|awk)$/.test(program) ? 1 : 0);
}

function searchesFiles([program = "", ...args]: string[]): boolean {
  if (program === "git") return args.includes("grep");
  return (
    program === "rg" ||
    (program.endsWith("grep") && (countOperands(args) > 1 || args.some((arg) => /^-[a-z]*r/i.test(arg))))
  );
}

/** A number is taken for the value of an option, as in `head -n 20`. */
function countOperands(args: string[]): number {
  return args.filter((arg) => !/^(-|\+?\d+$)/.test(arg)).length;
}
