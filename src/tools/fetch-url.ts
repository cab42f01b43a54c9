import type { IncomingMessage } from "node:http";
import { pipeline, type Readable, type Transform } from "node:stream";
import { createBrotliDecompress, createUnzip } from "node:zlib";
import { NodeHtmlMarkdown } from "node-html-markdown";
import * as z from "zod/mini";
import { HostRefused } from "../sandbox/network/hosts.ts";
import { requestAllowed } from "../sandbox/network/request.ts";
import { hostObjection, Refusal } from "./permissions.ts";
import { defineTool, withOverflowSaved } from "./tool.ts";

const TIMEOUT_SECONDS = 30;
const MAX_REDIRECTS = 5;
const MAX_BYTES = 5 * 1024 * 1024;
const HEADERS = {
  accept: "text/markdown, text/html;q=0.9, */*;q=0.8",
  "accept-encoding": "gzip, br",
  "user-agent": "errand",
};
const UNPACKERS = new Map<string | undefined, () => Transform>([
  ["gzip", createUnzip],
  ["deflate", createUnzip],
  ["br", createBrotliDecompress],
]);
const NOT_CONTENT = "head,nav,footer,script,style,noscript,template,svg,button,iframe";

export const fetchUrl = defineTool({
  name: "fetch_url",
  description: "Get a web page from an allowed host, as Markdown.",
  args: { url: z.string() },
  concurrent: true,
  label: ({ url }) => `Fetch ${url}`,

  async run(args, { policy, workspace, signal }) {
    const deadline = AbortSignal.timeout(TIMEOUT_SECONDS * 1000);
    try {
      const first = parseUrl(/^[a-z]+:(?!\d)/i.test(args.url.trim()) ? args.url : `https://${args.url.trim()}`);
      const { url, response } = await follow(first, policy.network.allow, AbortSignal.any([signal, deadline]));
      const status = response.statusCode ?? 0;
      const text = await readPage(response, url);
      if (status >= 300)
        return { text: `HTTP ${status} from ${url.href}\n${text.slice(0, 1000)}`.trim(), isError: true };
      const moved = url.href === first.href ? "" : `[redirected to ${url.href}]\n`;
      return moved + ((await withOverflowSaved(text, workspace)) || "[empty page]");
    } catch (error) {
      if (error instanceof HostRefused) throw new Refusal(hostObjection(error));
      throw deadline.aborted ? new Error(`${args.url} did not answer within ${TIMEOUT_SECONDS} s.`) : error;
    }
  },
});

function parseUrl(text: string, base?: URL): URL {
  const url = URL.canParse(text, base?.href) ? new URL(text, base) : undefined;
  if (!url || !/^https?:$/.test(url.protocol)) throw new Error(`${text} is not an http or https URL.`);
  return url;
}

/** Every hop is judged as the first one is. */
async function follow(
  first: URL,
  allow: string[],
  signal: AbortSignal,
): Promise<{ url: URL; response: IncomingMessage }> {
  let url = first;
  for (let hop = 0; hop <= MAX_REDIRECTS; hop++) {
    const response = await requestAllowed(allow, url, { headers: HEADERS, signal });
    const { location } = response.headers;
    if (!location || ![301, 302, 303, 307, 308].includes(response.statusCode ?? 0)) return { url, response };
    response.destroy();
    url = parseUrl(location, url);
  }
  throw new Error(`${first.href} redirects more than ${MAX_REDIRECTS} times.`);
}

async function readPage(response: IncomingMessage, url: URL): Promise<string> {
  const type = response.headers["content-type"]?.toLowerCase() ?? "text/plain";
  const unpack = UNPACKERS.get(response.headers["content-encoding"]);
  const body: Readable = unpack ? pipeline(response, unpack(), () => {}) : response;
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of body) {
    size += chunk.length;
    if (size > MAX_BYTES) throw new Error(`${url.href} is over 5 MB. Download it with a command.`);
    chunks.push(chunk);
  }

  const text = new TextDecoder(/charset="?([\w-]+)/.exec(type)?.[1]).decode(Buffer.concat(chunks));
  if (text.includes("\0")) return `[${type}, ${size} bytes, not text; download it with a command]`;
  return type.includes("html") ? toMarkdown(text, url) : text;
}

/** A page's content, without its menus, and with links that can be fetched as they are. */
function toMarkdown(html: string, base: URL): string {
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
