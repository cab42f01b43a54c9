import { imageMeta } from "image-meta";
import { timeLimit } from "../abort.ts";
import { messageOf } from "../errors.ts";
import type { Image } from "../models/types.ts";
import type { GitHubClient } from "../forge/types.ts";
import type { Remark } from "./discussion.ts";

export interface Picture {
  url: string;
  remark: Remark;
}

const MOST_IMAGES = 8;
/** The strictest provider takes 5 MB of base64, and 8,000 pixels a side. */
const MOST_BYTES = 3_750_000;
/** Every request repeats them, and the strictest provider takes 20 MB in one. */
const MOST_BASE64_IN_ALL = 15_000_000;
const MOST_PIXELS = 8000;
const TIMEOUT_MS = 15_000;

const MEDIA_TYPES: Record<string, string> = {
  png: "image/png",
  jpg: "image/jpeg",
  gif: "image/gif",
  webp: "image/webp",
};
const UUID = /[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}/;
const UPLOAD = new RegExp(
  `^/(?:user-attachments/assets|(?:[^/]+/[^/]+/)?attachments|[^/]+/[^/]+/assets/\\d+|(?:storage/)?user/\\d+/files)/${UUID.source}$`,
);

const ROUTES = {
  issue: "GET /repos/{owner}/{repo}/issues/{id}",
  comment: "GET /repos/{owner}/{repo}/issues/comments/{id}",
  review: "GET /repos/{owner}/{repo}/pulls/{thread}/reviews/{id}",
  review_comment: "GET /repos/{owner}/{repo}/pulls/comments/{id}",
};

/**
 * Downloads the images that were uploaded to the forge. No other address is opened: whoever wrote it could reach into
 * the runner's network, or change the picture after it was approved.
 */
export async function fetchImages(
  client: GitHubClient,
  pictures: Picture[],
): Promise<{ images: Image[]; notices: string[] }> {
  const rendered = new Map<Remark, Promise<string>>();
  const notices: string[] = [];
  const skip = ({ url }: Picture, why: string): [] => {
    notices.push(`The image ${url.split("?")[0]?.slice(0, 200)} was left out: ${why}.`);
    return [];
  };

  const uploads = pictures.flatMap((picture) => {
    const address = uploadAddress(client, picture.url);
    return address ? [{ picture, address }] : skip(picture, "only images uploaded to the forge are fetched");
  });
  if (uploads.length > MOST_IMAGES) notices.push(`Only ${MOST_IMAGES} of ${uploads.length} images were fetched.`);
  const fetched = uploads.slice(0, MOST_IMAGES).map(async ({ picture, address }) => {
    try {
      if (client.context.forge === "gitea") return [await decode(await fromGitea(client, address))];
      if (!rendered.has(picture.remark)) rendered.set(picture.remark, renderedBody(client, picture.remark));
      const signed = signedLink(client, (await rendered.get(picture.remark)) ?? "", address);
      const response = await client.fetch(signed ?? address, { signal: timeLimit(TIMEOUT_MS) });
      if (!response.ok) throw new Error(`its server answered ${response.status}`);
      return [await decode(response.body)];
    } catch (error) {
      client.signal.throwIfAborted();
      return skip(picture, messageOf(error).replace(/\.$/, ""));
    }
  });
  const all = (await Promise.all(fetched)).flat();
  let size = 0;
  const images = all.filter(({ base64 }) => (size += base64.length) <= MOST_BASE64_IN_ALL);
  if (images.length < all.length) notices.unshift(`Only ${images.length} of ${all.length} images fit in a request.`);
  return { images, notices: notices.slice(0, MOST_IMAGES) };
}

function uploadAddress(client: GitHubClient, url: string): URL | undefined {
  const base = `${client.context.repoUrl}/`;
  if (!URL.canParse(url, base)) return undefined;
  const address = new URL(url, base);
  const isUpload = UPLOAD.test(address.pathname) || address.hostname.endsWith("user-images.githubusercontent.com");
  return isUpload && isForge(client, address) ? address : undefined;
}

function isForge({ context }: GitHubClient, { origin }: URL): boolean {
  const server = new URL(context.serverUrl);
  // Enterprise Server keeps uploads on a subdomain.
  const own = [server.origin, `${server.protocol}//media.${server.host}`];
  return own.includes(origin) || /^https:\/\/(private-)?user-images\.githubusercontent\.com$/.test(origin);
}

/** A private repository's uploads open only through the signed links in its rendered text. */
async function renderedBody({ octokit, repo }: GitHubClient, { kind, id, thread }: Remark): Promise<string> {
  const parameters = { ...repo, id, ...(kind === "review" && { thread }), mediaType: { format: "full" } };
  return ((await octokit.request(ROUTES[kind], parameters)).data as { body_html?: string }).body_html ?? "";
}

/** Paired by the upload's id, so that a later edit cannot put another picture in its place. */
function signedLink(client: GitHubClient, html: string, address: URL): URL | undefined {
  const id = UUID.exec(address.pathname)?.[0];
  if (id === undefined) return undefined;
  return [...html.matchAll(/<img\s[^>]*?(?<![\w-])src="([^"]+)"/g)]
    .map(([, link = ""]) => link.replaceAll("&amp;", "&"))
    .flatMap((link) => (URL.canParse(link) ? [new URL(link)] : []))
    .find((link) => link.pathname.includes(id) && isForge(client, link));
}

/** Gitea takes the token itself, but only at this form of the address. */
async function fromGitea({ octokit, context }: GitHubClient, address: URL): Promise<AsyncIterable<Uint8Array>> {
  const url = `${context.serverUrl}/attachments/${UUID.exec(address.pathname)?.[0]}`;
  const request = { parseSuccessResponseBody: false, retries: 0, signal: timeLimit(TIMEOUT_MS) };
  return (await octokit.request({ method: "GET", url, request })).data;
}

async function decode(body: AsyncIterable<Uint8Array> | null): Promise<Image> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of body ?? []) {
    size += chunk.length;
    if (size > MOST_BYTES) throw new Error(`it is larger than ${MOST_BYTES / 1e6} MB`);
    chunks.push(chunk);
  }
  const bytes = Buffer.concat(chunks);
  const { type = "", width = 0, height = 0 } = measure(bytes);
  const mediaType = MEDIA_TYPES[type];
  if (!mediaType) throw new Error("it is not a PNG, JPEG, GIF or WebP file");
  if (Math.max(width, height) > MOST_PIXELS) throw new Error(`it is more than ${MOST_PIXELS} pixels long`);
  return { mediaType, base64: bytes.toString("base64") };
}

function measure(bytes: Buffer): Partial<ReturnType<typeof imageMeta>> {
  try {
    return imageMeta(bytes);
  } catch {
    return {};
  }
}
