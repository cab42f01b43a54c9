import type { Definition, Nodes } from "mdast";
import { fromMarkdown } from "mdast-util-from-markdown";
import { gfmFromMarkdown } from "mdast-util-gfm";
import { gfm } from "micromark-extension-gfm";

/** A comment, a declaration or a tag. One that is left open runs to the end of the text. */
const MARKUP = /<!--(?:-?>|[^]*?(?:--!?>|$))|<[!?][^>]*>?|<\/?([a-z][^\s/>]*)(?:=\s*"[^"]*"?|=\s*'[^']*'?|[^>])*>?/gi;

/** Elements whose content a browser does not show. */
const SILENT = new Set(["audio", "canvas", "math", "noscript", "object", "rp", "select", "svg", "template", "video"]);

/**
 * Removes comments, tags, alternative texts, titles, definitions, unused footnotes, surplus table cells and the rest
 * of a code fence's first line. Code is kept whole, since all of it is shown. It takes a real parser to tell which is which.
 */
export function withoutHiddenMarkup(source: string): { text: string; images: string[] } {
  const root = fromMarkdown(source, { extensions: [gfm()], mdastExtensions: [gfmFromMarkdown()] });
  const { definitions, footnotes } = referencesIn(root);
  const images: string[] = [];
  /** Set while raw HTML has left something open that swallows the Markdown after it. */
  let hiddenUntil: RegExp | undefined;

  const shown = (text: string): string => (hiddenUntil ? "" : text);

  function image(url: string | undefined): string {
    if (url === undefined || hiddenUntil) return "";
    if (!images.includes(url)) images.push(url);
    return "[image]";
  }

  function link(text: string, url: string | undefined): string {
    return url === undefined || text.trim() === "" ? text : `[${text}](${url.replace(/\s/g, "%20")})`;
  }

  function html(raw: string): string {
    let text = "";
    let rest = raw;
    for (;;) {
      if (hiddenUntil) {
        const end = hiddenUntil.exec(rest);
        if (!end) return text;
        rest = rest.slice(end.index + end[0].length);
        hiddenUntil = undefined;
      }
      MARKUP.lastIndex = 0;
      const match = MARKUP.exec(rest);
      if (!match) return text + prose(rest);
      const [markup, name = ""] = [match[0], match[1]?.toLowerCase()];
      text += prose(rest.slice(0, match.index));
      rest = rest.slice(match.index + markup.length);
      if (name === "img") text += image(/\ssrc\s*=\s*["']?([^"'\s>]+)/i.exec(markup)?.[1]);
      if (["br", "p", "div", "li", "tr", "td", "th"].includes(name)) text += name.startsWith("t") ? " " : "\n";
      hiddenUntil = closerOf(markup, name);
    }
  }

  /** The source from `from` to `to`, with each of these nodes rewritten. */
  function splice(children: Nodes[], from: number, to: number): string {
    let text = "";
    let at = from;
    for (const child of children) {
      // Links that are found inside plain text have no position. Their text stays as part of the gap.
      if (!child.position) continue;
      text += shown(prose(source.slice(at, startOf(child))));
      text += rewrite(child);
      at = endOf(child);
    }
    return text + shown(prose(source.slice(at, to)));
  }

  function inner(children: Nodes[]): string {
    const [first, last] = [children[0], children.at(-1)];
    return first && last ? splice(children, startOf(first), endOf(last)) : "";
  }

  function rewrite(node: Nodes): string {
    const raw = (): string => source.slice(startOf(node), endOf(node));
    switch (node.type) {
      case "html":
        return html(node.value);
      case "code":
        return shown(raw().replace(/^(`{3,}|~{3,})[ \t]*([\w+#-]{0,20}).*/, "$1$2"));
      case "inlineCode":
        return shown(raw());
      case "definition":
        return "";
      case "footnoteDefinition":
        return footnotes.has(node.identifier) ? splice(node.children, startOf(node), endOf(node)) : "";
      case "image":
        return image(node.url);
      case "imageReference":
        return image(definitions.get(node.identifier)?.url);
      case "link":
        return source[startOf(node)] === "[" ? link(inner(node.children), node.url) : shown(raw());
      case "linkReference":
        return link(inner(node.children), definitions.get(node.identifier)?.url);
      case "table": {
        const columns = node.align?.length ?? 0;
        const cellsOf = ({ children }: (typeof node.children)[number]): string[] =>
          children.slice(0, columns).map((cell) => inner(cell.children));
        return node.children.map((row) => shown(`| ${cellsOf(row).join(" | ")} |`)).join("\n");
      }
      default:
        return splice("children" in node ? node.children : [], startOf(node), endOf(node));
    }
  }

  return { text: splice(root.children, 0, source.length), images };
}

/** What ends the stretch that this markup hides, when it hides one. */
function closerOf(markup: string, name: string): RegExp | undefined {
  if (markup.startsWith("<!--")) return /--!?>$/.test(markup) ? undefined : /--!?>/;
  // An attribute that is left open ends wherever the renderer next writes a quote, so nothing after it is sure.
  if (!markup.endsWith(">") || /["']/.test(markup.replace(/"[^"]*"|'[^']*'/g, ""))) return /(?!)/;
  const hides = SILENT.has(name) || /\shidden\b|display\s*:\s*none/i.test(markup);
  const isOpening = !markup.startsWith("</") && !["img", "br", "hr", "input"].includes(name) && /^[a-z\d]+$/.test(name);
  return hides && isOpening ? new RegExp(`</${name}\\s*>`, "i") : undefined;
}

/** Outside code, an entity can stand for an invisible character, and mathematics can leave text blank. */
function prose(text: string): string {
  return text
    .replace(/&#(x[\da-f]{1,6}|\d{1,7});/gi, (_, code: string) =>
      String.fromCodePoint(Math.min(Number(`0${code}`), 0x10ffff)),
    )
    .replace(/\\[hv]?phantom\s*\{[^$]*/g, "");
}

function referencesIn(root: Nodes): { definitions: Map<string, Definition>; footnotes: Set<string> } {
  const definitions = new Map<string, Definition>();
  const footnotes = new Set<string>();
  const visit = (node: Nodes): void => {
    if (node.type === "definition" && !definitions.has(node.identifier)) definitions.set(node.identifier, node);
    if (node.type === "footnoteReference") footnotes.add(node.identifier);
    if ("children" in node && node.type !== "footnoteDefinition") node.children.forEach(visit);
  };
  visit(root);
  return { definitions, footnotes };
}

function startOf(node: Nodes): number {
  return node.position?.start.offset ?? 0;
}

function endOf(node: Nodes): number {
  return node.position?.end.offset ?? 0;
}
