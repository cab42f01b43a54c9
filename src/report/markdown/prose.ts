import markdownIt, { type MarkdownIt, type Token } from "markdown-it";
import { BREAK } from "../defuse.ts";
import { headAndTail, oneLine, printable } from "../text.ts";
import { blocks, code, escapeLineStart, escapeText, fence, listItem, quote, table } from "./syntax.ts";

interface Block {
  token: Token;
  children: Block[];
}

const SENTENCE_LIMIT = 1000;

let proseParser: MarkdownIt | undefined;
let sentenceParser: MarkdownIt | undefined;

/**
 * Reads printable Markdown and writes it afresh from the few constructs that are harmless. Nothing of the source
 * passes through unescaped, so it does not matter whether the forge would have read it as this parser does.
 * Only the `headings` that are listed stay headings, and any other becomes bold text.
 */
export function prose(markdown: string, headings: string[] = []): string {
  // Apart from the call, because the library's types lack its documented `maxNesting`.
  const options = { linkify: true, maxNesting: 20 };
  proseParser ??= withSchemesOnly(markdownIt(options).disable(["strikethrough", "reference"]));
  const tokens = proseParser.parse(markdown, {});
  const allowed = new Set(headings.map((heading) => heading.toLowerCase()));
  for (const [index, token] of tokens.entries()) {
    const isTop = token.type === "heading_open" && token.level === 0;
    if (isTop && allowed.has(tokens[index + 1]?.content.toLowerCase() ?? "")) token.info = "kept";
  }
  return writeBlocks(nest(tokens));
}

/** One of errand's own messages, which may quote anything. Only code spans and addresses are read in its first line. */
export function sentence(message: string): string {
  sentenceParser ??= withSchemesOnly(markdownIt("zero", { linkify: true }).enable(["backticks", "linkify"]));
  const [first = "", ...rest] = printable(message).trim().split("\n");
  const [line] = sentenceParser.parseInline(oneLine(first, SENTENCE_LIMIT), {});
  return blocks(writeInline(line), rest.length > 0 && fence(headAndTail(rest.join("\n"), SENTENCE_LIMIT)));
}

/** By default the library takes names such as `README.md` and `setup.py` for addresses. */
function withSchemesOnly(parser: MarkdownIt): MarkdownIt {
  parser.linkify.set({ fuzzyLink: false });
  return parser;
}

function nest(tokens: Token[]): Block[] {
  const top: Block[] = [];
  const open = [top];
  for (const token of tokens) {
    const block = { token, children: [] };
    if (token.nesting < 0) open.pop();
    else open.at(-1)?.push(block);
    if (token.nesting > 0) open.push(block.children);
  }
  return top;
}

function writeBlocks(siblings: Block[]): string {
  let text = "";
  for (const block of siblings) {
    const written = writeBlock(block);
    // A blank line before a nested list would space out the list around it.
    const tight = block.token.level > 0 && /^(-|1\.) /.test(written);
    if (written) text += `${text && (tight ? "\n" : "\n\n")}${written}`;
  }
  return text;
}

function writeBlock({ token, children }: Block): string {
  switch (token.type) {
    case "paragraph_open":
      return writeInline(children[0]?.token);
    // A heading would stand out as errand's own do.
    case "heading_open": {
      const text = writeInline(children[0]?.token);
      return token.info === "kept" ? `${"#".repeat(Number(token.tag[1]))} ${text}` : text && `**${text}**`;
    }
    case "fence":
    case "code_block":
      return fence(token.content, token.info.trim());
    case "blockquote_open":
      return quote(writeBlocks(children));
    case "bullet_list_open":
    case "ordered_list_open":
      return children.map(writeItem).filter(Boolean).join("\n");
    case "table_open": {
      const rows = children.flatMap((part) => part.children);
      const [header = [], ...body] = rows.map((row) =>
        row.children.map((cell) => writeInline(cell.children[0]?.token)),
      );
      return table(header, body);
    }
    default:
      return "";
  }
}

function writeItem({ token, children }: Block): string {
  const body = writeBlocks(children);
  return body && listItem(token.info ? `${Number(token.info)}.` : "-", body);
}

/** Links and images become their text and their address, so that a reader sees where each one leads. */
function writeInline(inline: Token | undefined): string {
  let written = "";
  // Text is escaped only when it ends, since a mention or an address can span tokens.
  let text = "";
  let target: Token | undefined;
  const emit = (markup: string): void => {
    written += escapeText(printable(text).replace(/\s+/g, " "));
    written += !text && markup.startsWith("`") && written.endsWith("`") ? `${BREAK}${markup}` : markup;
    text = "";
  };
  const address = (url: unknown, labelled: boolean): void => {
    if (labelled) text += " (";
    if (/^https?:\/\/[^\s<>]+$/i.test(String(url))) emit(`<${url}>`);
    else text += String(url).replace(/^mailto:/, "");
    if (labelled) text += ")";
  };

  for (const token of inline?.children ?? []) {
    if (token.type === "link_open") target = token;
    else if (token.type === "link_close") {
      const [url, isBare] = [String(target?.attrGet("href")), target?.info === "auto"];
      // In `https://example.com/a: not found`, the library takes the colon for part of the address.
      const hasColon = isBare && url.endsWith(":");
      address(hasColon ? url.slice(0, -1) : url, !isBare);
      if (hasColon) text += ":";
      target = undefined;
    } else if (token.type === "image") {
      text += token.content || "image";
      address(token.attrGet("src"), true);
    } else if (token.type === "code_inline") emit(code(token.content, 2000));
    else if (/^(em|strong)_/.test(token.type)) emit("*".repeat(token.markup.length));
    else if (token.type.endsWith("break")) text += " ";
    else if (target?.info !== "auto") text += token.content;
  }
  emit("");
  return escapeLineStart(written);
}
