/** The short and long options that take a value, and how many operands come before the command. */
export type Syntax = [short: string, long?: string, operands?: number];

export const GIT_OPTIONS: Syntax = ["Cc", "git-dir work-tree namespace config-env attr-source super-prefix"];

export function isOption(word: string): boolean {
  return /^[-+]./s.test(word);
}

/** Reads leading options as getopt does: in clusters, with joined values, and by the start of a long name. */
export function splitOptions(args: string[], [short, long = ""]: Syntax): { options: string[][]; rest: string[] } {
  const options: string[][] = [];
  let at = 0;
  while (args[at]?.startsWith("-")) {
    const arg = args[at++] ?? "";
    if (arg === "--") break;
    if (arg.startsWith("--")) {
      const [, name = "", joined] = /^--([^=]*)(?:=(.*))?$/s.exec(arg) ?? [];
      const full = long.split(" ").find((candidate) => candidate.startsWith(name));
      options.push([full ?? name, joined ?? (full ? args[at++] : "") ?? ""]);
      continue;
    }
    for (let index = 1; index < arg.length; index++) {
      const letter = arg.charAt(index);
      const takesValue = short.includes(letter);
      options.push([letter, arg.slice(index + 1) || (takesValue ? args[at++] : "") || ""]);
      if (takesValue) break;
    }
  }
  return { options, rest: args.slice(at) };
}

/** Where the first operand may be, when nothing says which options take a value. The last is the furthest. */
export function firstOperands(args: string[], from: number): number[] {
  const places: number[] = [];
  for (let at = from; at < args.length; at++) {
    if (isOption(args[at] ?? "")) continue;
    places.push(at);
    const before = at > from ? (args[at - 1] ?? "") : "";
    if (!isOption(before) || before === "--" || before.includes("=")) break;
  }
  return places;
}
