import type { Forge } from "../forge/forge.ts";
import { withoutHiddenMarkup } from "./hidden-markup.ts";

/** What a reader of the rendered page saw. */
export interface Visible {
  text: string;
  /** The addresses of its images, in order. */
  images: string[];
  /** HTML that was never closed hides the rest. */
  isCut: boolean;
}

/** GitHub stores no more. Parsing can take more than linear time, so a longer text is cut first. */
const MAX_CHARACTERS = 65_536;

/** Markdown can hide nothing without one of these. */
const COULD_HIDE = /[<[|]|&#|phantom|(?:```|~~~)[\w+#-]{0,20}[^\w\r\n+#`~-]|(?:```|~~~)[\w+#-]{21}/;

/** One joiner or presentation mark belongs to the emoji or the letter before it. */
const UNSEEN =
  /(?<=[\p{Extended_Pictographic}\p{L}\p{Mn}])(?<![\0-\x7f\p{DI}])(\ufe0f?\u200d|\u200c|\ufe0f)|[\p{DI}\ufff9-\ufffb]|[^\P{Cc}\n\t]/gu;

/** Takes out whatever a person who approved this Markdown could not have seen. */
export function visibleMarkdown(markdown: string, { showsUnsafeTags }: Pick<Forge, "showsUnsafeTags">): Visible {
  const source = withinLimit(markdown.replace(/^\ufeff/, "").replace(/\r\n?/g, "\n"));
  // The markup goes first: removing a character could turn hidden text into what looks like code.
  const { text, ...rest } = COULD_HIDE.test(source)
    ? withoutHiddenMarkup(source, showsUnsafeTags)
    : { text: source, images: [], isCut: false };
  return { text: visibleCharacters(text).trim(), ...rest };
}

export function visibleCharacters(text: string): string {
  return text.replace(UNSEEN, "$1");
}

/** Cuts between paragraphs, where no inline comment or tag can be open. */
function withinLimit(text: string): string {
  if (text.length <= MAX_CHARACTERS) return text;
  const between = text.lastIndexOf("\n\n", MAX_CHARACTERS);
  const kept =
    between > MAX_CHARACTERS / 2 ? text.slice(0, between) : text.slice(0, MAX_CHARACTERS).split(/[<[]/, 1).join("");
  return `${kept}\n\n(${text.length - kept.length} more characters left out)`;
}
