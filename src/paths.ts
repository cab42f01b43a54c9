import { isUtf8 } from "node:buffer";

/** The folders that forges read workflows from. Of those that a repository has, its forge reads the first. */
export const FORGE_FOLDERS = [".forgejo", ".gitea", ".github"];

export function isWorkflowFile(path: string): boolean {
  const folder = /^([^/]+)\/workflows\/[^/]+\.ya?ml$/i.exec(path)?.[1];
  return folder !== undefined && FORGE_FOLDERS.includes(folder.toLowerCase());
}

/** Whether `path` is `folder` or lies beneath it. Both are absolute, or both relative to the same place. */
export function isWithin(path: string, folder: string): boolean {
  return path === folder || path.startsWith(folder.endsWith("/") ? folder : `${folder}/`);
}

/** `a/b/c` gives `a` and `a/b`. */
export function parentsOf(path: string): string[] {
  return [...path.matchAll(/(?<=.)\/(?=.)/gs)].map(({ index }) => path.slice(0, index));
}

// A path is bytes, and need not be UTF-8. In a string, each byte that is not part of a valid sequence is held as a lone
// surrogate from U+DC80 to U+DCFF, as Python does. Such strings survive JSON. Give Node's `fs` the bytes, never the string.

const SURROGATE_BASE = 0xdc00;
const RAW_BYTE = /([\udc80-\udcff])/gu;
/** On Latin-1 text: what may be one UTF-8 sequence, or else one byte. */
const SEQUENCE = /[\xc2-\xdf][\x80-\xbf]|[\xe0-\xef][\x80-\xbf]{2}|[\xf0-\xf4][\x80-\xbf]{3}|[\x80-\xff]/g;

export function decodePath(bytes: Buffer): string {
  if (isUtf8(bytes)) return bytes.toString();
  return bytes.toString("latin1").replace(SEQUENCE, (text) => {
    const sequence = Buffer.from(text, "latin1");
    if (isUtf8(sequence)) return sequence.toString();
    return String.fromCharCode(...[...sequence].map((byte) => SURROGATE_BASE + byte));
  });
}

export function encodePath(path: string): Buffer {
  const parts = path.split(RAW_BYTE);
  if (parts.length === 1) return Buffer.from(path);
  return Buffer.concat(parts.map((part, at) => (at % 2 ? Buffer.of(byteOf(part)) : Buffer.from(part))));
}

/** For people and models: a raw byte is shown as `\xe9`. Works on any text that holds paths. */
export function displayPath(path: string): string {
  return path.replace(RAW_BYTE, (surrogate) => `\\x${byteOf(surrogate).toString(16)}`);
}

/** The fields of git's `-z` output. */
export function splitNul(output: Buffer | string): string[] {
  return (typeof output === "string" ? output : decodePath(output)).split("\0").slice(0, -1);
}

/** Git's `-z` input. */
export function joinNul(fields: string[]): Buffer {
  return encodePath(fields.map((field) => `${field}\0`).join(""));
}

function byteOf(surrogate: string): number {
  return surrogate.charCodeAt(0) - SURROGATE_BASE;
}
