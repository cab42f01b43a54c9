import { NodeHtmlMarkdown } from "node-html-markdown";

const NOT_CONTENT = "head,nav,footer,script,style,noscript,template,svg,button,iframe";

/** A page's content, without its menus, and with links that can be fetched as they are. */
export function toMarkdown(html: string, base: URL): string {
  const start = html.search(/<main[\s>]/i);
  const end = html.lastIndexOf("</main>");
  const content =
    start >= 0 && end > start ? html.slice(start, end + "</main>".length) : html.replace(/<!doctype[^>]*>/i, "");
  const markdown = NodeHtmlMarkdown.translate(
    content,
    { maxConsecutiveNewlines: 2 },
    {
      [NOT_CONTENT]: { ignore: true },
      a: ({ node }) => {
        // Its type includes the DOM's HTMLElement, which is empty without the DOM library.
        const href = (node as { getAttribute(name: string): string | undefined }).getAttribute("href");
        const isUseful = href && !/^(?:#|javascript:)/i.test(href) && URL.canParse(href, base.href);
        return isUseful ? { prefix: "[", postfix: `](${new URL(href, base).href})` } : {};
      },
    },
  );
  return markdown.trim();
}
