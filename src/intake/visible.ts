import MarkdownIt, { type PluginSimple } from "markdown-it";
import footnotes from "markdown-it-footnote";
import type { Forge } from "../forge/forge.ts";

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

type Token = ReturnType<MarkdownIt["parse"]>[number];

// Emphasis hides nothing, so its marks stay as text. The plugin's types are those of the CommonJS build.
const parser = new MarkdownIt({ html: true })
  .use(footnotes as unknown as PluginSimple)
  .disable(["emphasis", "strikethrough", "footnote_inline", "text_join"]);
parser.validateLink = () => true;

/**
 * Parses Markdown and writes back only what is shown. So comments, tags, alternative texts, titles, definitions,
 * unused footnotes, surplus table cells and the rest of a fence's first line are gone, and code is kept whole.
 */
function withoutHiddenMarkup(
  source: string,
  showsUnsafeTags: boolean,
): { text: string; images: string[]; isCut: boolean } {
  const page: Page = { images: new Set(), showsUnsafeTags };
  const blocks: string[] = [];
  /** What the quotes and list items around a block put before its first line, and before the others. */
  const margins: { first: string; rest: string }[] = [];
  let heading = "";
  let cells: string[] | undefined;
  let isTight = false;

  function write(text: string, tight = false): void {
    if (text.trim() === "") return;
    const first = margins.map((margin) => margin.first).join("");
    const rest = margins.map((margin) => (margin.first = margin.rest)).join("");
    blocks.push(isTight && tight ? "\n" : "\n\n", first + text.replaceAll("\n", `\n${rest}`));
    isTight = tight;
  }

  const tokens = parser.parse(source, {});
  for (const [index, token] of tokens.entries()) {
    const { type, markup, content, info } = token;
    if (type === "blockquote_open") margins.push({ first: "> ", rest: "> " });
    else if (type === "list_item_open") margins.push({ first: `${info}${markup} `, rest: " ".repeat(info.length + 2) });
    else if (type === "footnote_open") margins.push({ first: `[^${token.meta.id + 1}]: `, rest: "    " });
    else if (["blockquote_close", "list_item_close", "footnote_close"].includes(type)) margins.pop();
    else if (type.startsWith("heading_")) heading = token.nesting > 0 ? `${"#".repeat(Number(token.tag[1]))} ` : "";
    else if (type === "tr_open") cells = [];
    else if (type === "inline" && cells) cells.push(inline(token, page));
    else if (type === "inline") {
      const { hiddenUntil } = page;
      const isTightItem = tokens[index - 1]?.hidden;
      write(heading + inline(token, page), isTightItem);
      if (!isTightItem) endParagraph(page, hiddenUntil);
    } else if (type === "html_block") write(withoutPhantoms(readHtml(content, page)).trim());
    else if (type === "tr_close") {
      write(`| ${cells?.join(" | ")} |`, true);
      if (tokens[index + 1]?.type === "thead_close") write(`|${" --- |".repeat(cells?.length ?? 0)}`, true);
      cells = undefined;
    } else if (page.hiddenUntil) continue;
    else if (type === "fence") write(`${markup}${/^[\w+#-]{0,20}/.exec(info.trim())?.[0]}\n${ended(content)}${markup}`);
    else if (type === "code_block") write(content.trimEnd().replace(/^/gm, "    "));
    else if (type === "hr") write("---");
  }
  return { text: blocks.slice(1).join(""), images: [...page.images], isCut: page.hiddenUntil !== undefined };
}

function inline({ children }: Token, page: Page): string {
  const parts: string[] = [];
  let link = { at: 0, url: "" };
  for (const token of children ?? []) {
    const { type, markup, content } = token;
    if (type === "html_inline") parts.push(readHtml(content, page));
    else if (page.hiddenUntil) continue;
    else if (type === "code_inline") parts.push(markup + (/^`|`$/.test(content) ? ` ${content} ` : content) + markup);
    else if (type === "text_special") parts.push(token.info === "escape" ? markup : content);
    else if (type.endsWith("break")) parts.push("\n");
    else if (type === "footnote_ref") parts.push(`[^${token.meta.id + 1}]`);
    else if (type === "link_open") link = { at: parts.length, url: token.attrGet("href") ?? "" };
    else if (type === "link_close") {
      const text = parts.splice(link.at).join("");
      if (text.trim()) parts.push(markup === "autolink" ? `<${text}>` : `[${text}](${link.url})`);
    } else if (type === "image") {
      page.images.add(token.attrGet("src") ?? "");
      parts.push("[image]");
    } else parts.push(content);
  }
  return withoutPhantoms(parts.join(""));
}

function ended(text: string): string {
  return text === "" || text.endsWith("\n") ? text : `${text}\n`;
}

/** In mathematics, a phantom is laid out and then left blank. */
function withoutPhantoms(text: string): string {
  return text.replace(/(\$[^$`]*?)\\[hv]?phantom\s*\{[^$]*/g, "$1");
}

/** What reading a text has found so far. */
export interface Page {
  images: Set<string>;
  showsUnsafeTags: boolean;
  /** Set while HTML has left something open that swallows what follows, Markdown included. */
  hiddenUntil?: RegExp;
}

/** A comment, a declaration or a tag. One that is left open runs to the end of the text. */
const MARKUP = /<!--(?:-?>|[^]*?(?:--!?>|$))|<[!?][^>]*>?|<\/?([a-z][^\s/>]*)(?:=\s*"[^"]*"?|=\s*'[^']*'?|[^>])*>?/i;

/** Elements whose content is not shown. The forge drops other unknown tags, and shows what they hold. */
const SILENT = new Set(["math", "noscript", "rp", "svg", "template", "video"]);
/** GitHub escapes the `<` of these tags, so that they show as text. Gitea drops them, most with their content. */
const UNSAFE = new Set(["title", "textarea", "style", "xmp", "iframe", "noembed", "noframes", "script", "plaintext"]);
const EMPTY = new Set(["br", "hr", "img", "input"]);
const GAPS: Record<string, string> = { br: "\n", p: "\n", div: "\n", li: "\n", tr: "\n", td: " ", th: " " };

/** The text that a browser shows for a piece of HTML inside Markdown. A piece may open what a later one closes. */
function readHtml(html: string, page: Page): string {
  let text = "";
  for (let rest = html; ;) {
    if (page.hiddenUntil) {
      const end = page.hiddenUntil.exec(rest);
      if (!end) return text;
      rest = rest.slice(end.index + end[0].length);
    }
    const match = MARKUP.exec(rest);
    const name = match?.[1]?.toLowerCase() ?? "";
    if (match && page.showsUnsafeTags && UNSAFE.has(name)) {
      text += `${withCharacters(rest.slice(0, match.index))}<`;
      rest = rest.slice(match.index + 1);
      page.hiddenUntil = undefined;
      continue;
    }
    page.hiddenUntil = match ? closerOf(match[0], name) : undefined;
    text += withCharacters(rest.slice(0, match?.index));
    if (!match) return text;
    rest = rest.slice(match.index + match[0].length);

    const source = name === "img" ? /\ssrc\s*=\s*["']?([^"'\s>]+)/i.exec(match[0])?.[1] : undefined;
    if (source !== undefined) page.images.add(source);
    text += source === undefined ? (Object.hasOwn(GAPS, name) ? GAPS[name] : "") : "[image]";
  }
}

/** The end of a paragraph closes any element that was opened in it, but for a template. */
function endParagraph(page: Page, hiddenBefore: RegExp | undefined): void {
  if (page.hiddenUntil !== hiddenBefore && !page.hiddenUntil?.test("</template>")) page.hiddenUntil = undefined;
}

/** What ends the stretch that this markup hides, when it hides one. */
function closerOf(markup: string, name: string): RegExp | undefined {
  if (markup.startsWith("<!--")) return /--!?>$/.test(markup) ? undefined : /--!?>/;
  // An open attribute ends wherever the renderer next writes a quote, so nothing after it is sure to be shown.
  if (!markup.endsWith(">")) return /(?!)/;
  const hides = SILENT.has(name) || UNSAFE.has(name) || /\shidden\b|display\s*:\s*none/i.test(markup);
  const opens = !markup.startsWith("</") && !EMPTY.has(name) && /^[a-z\d]+$/.test(name);
  return hides && opens ? new RegExp(`</${name}\\s*>`, "i") : undefined;
}

/** A numbered entity may stand for an invisible character, which is removed once it is one. */
function withCharacters(text: string): string {
  return text.replace(/&#(x[\da-f]+|\d+);?/gi, (_, code: string) =>
    String.fromCodePoint(Math.min(Number(`0${code}`), 0x10ffff)),
  );
}
