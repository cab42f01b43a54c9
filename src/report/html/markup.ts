import markdownIt from "markdown-it";
import { prose } from "../markdown/prose.ts";
import { escapeHtml, headAndTail, printable, visible } from "../text.ts";
import type { Tone } from "../wording.ts";

// A symbol, so that nothing read from a transcript can pass for markup.
const SOURCE = Symbol("source");

/** HTML that errand wrote. Every other value that enters a page is escaped. */
export interface Markup {
  readonly [SOURCE]: string;
}

export type Content = Markup | string | number | false | undefined | Content[];

const TEXT_LIMIT = 100_000;
const SUMMARY_LIMIT = 40_000;

/** A template whose values are text, unless they are markup already. */
export function markup(strings: TemplateStringsArray, ...values: Content[]): Markup {
  return { [SOURCE]: strings.map((string, index) => string + write(values[index])).join("") };
}

export function trusted(source: string): Markup {
  return { [SOURCE]: source };
}

/** A whole page, which may run no script and load nothing. */
export function htmlPage(title: Content, style: string, body: Content): string {
  return write(markup`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'">
<title>${title}</title>
<style>${trusted(style)}</style>
</head>
<body>
${body}
</body>
</html>
`);
}

/** Output or a prompt, with its line breaks. */
export function preformatted(text: string): Markup {
  return markup`<pre>\n${headAndTail(text, TEXT_LIMIT)}</pre>`;
}

/** One of errand's own messages, with its code spans. */
export function message(text: string): Content {
  return text.split(/`([^`\n]+)`/).map((part, index) => (index % 2 ? markup`<code>${part}</code>` : part));
}

/** The model's Markdown, cut down to what a comment would show of it. */
export function modelWords(text: string): Markup {
  const rendered = markdownIt().render(prose(headAndTail(text, SUMMARY_LIMIT)));
  return markup`<blockquote>${trusted(rendered)}</blockquote>`;
}

export function badge(tone: Tone, text: string): Markup {
  return markup`<span class="badge ${tone}">${text}</span>`;
}

/** A row that opens to show its body. `aside` stands at the row's right end. */
export function disclosure(
  label: Content,
  aside: Content,
  body: Content,
  { open = false, tone = "plain" } = {},
): Markup {
  const summary = markup`<summary><span class="label">${label}</span><span class="aside">${aside}</span></summary>`;
  return markup`<details class="${tone}"${open && " open"}>${summary}<div class="body">${body}</div></details>`;
}

export function codeSpan(text: string): Markup {
  return markup`<code>${visible(text)}</code>`;
}

export function list(items: Content[]): Content {
  return items.length > 0 && markup`<ul>${items.map((item) => markup`<li>${item}</li>`)}</ul>`;
}

export function write(content: Content): string {
  if (content === undefined || content === false) return "";
  if (Array.isArray(content)) return content.map(write).join("");
  return (content as Partial<Markup> | null)?.[SOURCE] ?? escapeHtml(printable(String(content)));
}
