// A word is the text that bash would pass on, with a mark in place of each part that only running it would tell.
import type { CommandArgument, WordPart } from "unbash";

/** Stands for the result of an expansion: any text. */
export const COMPUTED = "\uE000";
/** Stands for a wildcard: any text without a slash. */
export const GLOBBED = "\uE001";
export const MARKS = /[\uE000\uE001]/;

export function wordOf(argument: CommandArgument): string {
  if (argument.type === "Word") return argument.parts ? textOf(argument.parts) : argument.value;
  return `${argument.name}=${argument.value.type === "Word" ? wordOf(argument.value) : COMPUTED}`;
}

export function textOf(parts: readonly WordPart[]): string {
  return parts.map(partOf).join("");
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

function partOf(part: WordPart): string {
  switch (part.type) {
    case "Literal":
    case "SingleQuoted":
      return part.value;
    case "AnsiCQuoted":
      // Bash ends the string at a NUL.
      return part.value.split("\0")[0] ?? "";
    case "DoubleQuoted":
    case "LocaleString":
      return textOf(part.parts);
    case "Glob":
    case "ExtendedGlob":
      return GLOBBED;
    case "ProcessSubstitution":
      return `/dev/fd/${COMPUTED}`;
    default:
      return COMPUTED;
  }
}
