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
export function readHtml(html: string, page: Page): string {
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
export function endParagraph(page: Page, hiddenBefore: RegExp | undefined): void {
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
