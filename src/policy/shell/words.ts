// A word is the text that bash would pass on, with a mark in place of each part that only running it would tell.
import type { CommandArgument, WordPart } from "unbash";

/** Stands for the result of an expansion: any text. */
export const COMPUTED = "\uE000";
/** Stands for a wildcard: any text without a slash. */
export const GLOBBED = "\uE001";
export const MARKS = /[\uE000\uE001]/;

/** The variables whose values are known. */
export type Variables = ReadonlyMap<string, string>;

export function wordOf(argument: CommandArgument, variables?: Variables): string {
  if (argument.type === "Word") return argument.parts ? textOf(argument.parts, variables) : argument.value;
  return `${argument.name}=${argument.value.type === "Word" ? wordOf(argument.value, variables) : COMPUTED}`;
}

/** As `wordOf`, but a known variable outside quotes is split at its spaces. */
export function fieldsOf(argument: CommandArgument, variables: Variables): string[] {
  if (argument.type !== "Word" || !argument.parts) return [wordOf(argument, variables)];
  const parts = argument.parts.map(
    (part) => valueOf(part, variables)?.replaceAll(" ", "\0") ?? partOf(part, variables),
  );
  const fields = parts.join("").split("\0");
  return fields.length > 1 ? fields.filter(Boolean) : fields;
}

export function textOf(parts: readonly WordPart[], variables?: Variables): string {
  return parts.map((part) => partOf(part, variables)).join("");
}

function valueOf({ type, text }: WordPart, variables?: Variables): string | undefined {
  const isExpansion = type === "SimpleExpansion" || type === "ParameterExpansion";
  return isExpansion ? variables?.get(text.replace(/^\$\{?|\}$/g, "")) : undefined;
}

/** A command's name without its folder, in lower case because macOS runs `GIT` too. */
export function programOf(word: string): string {
  return word.slice(word.lastIndexOf("/") + 1).toLowerCase();
}

/** Words as a message shows them. */
export function show(words: string[]): string {
  const line = words.join(" ").replaceAll(COMPUTED, "…").replaceAll(GLOBBED, "*").replace(/\s+/g, " ");
  return line.length > 80 ? `${line.slice(0, 79)}…` : line;
}

function partOf(part: WordPart, variables?: Variables): string {
  switch (part.type) {
    case "Literal":
    case "SingleQuoted":
      return part.value;
    case "AnsiCQuoted":
      // Bash ends the string at a NUL.
      return part.value.split("\0")[0] ?? "";
    case "DoubleQuoted":
    case "LocaleString":
      return textOf(part.parts, variables);
    case "Glob":
    case "ExtendedGlob":
      return GLOBBED;
    case "ProcessSubstitution":
      return `/dev/fd/${COMPUTED}`;
    default:
      return valueOf(part, variables) ?? COMPUTED;
  }
}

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
