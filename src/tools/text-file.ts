import { isUtf8 } from "node:buffer";
import { decodePath, encodePath } from "../paths.ts";

export const NOT_LATIN1 = /[^\0-\xff]/u;

/** A file as text, such that `encode(text)` gives back its very bytes. */
export interface TextFile {
  /** Without the byte order mark. */
  text: string;
  encoding: "UTF-8" | "UTF-16" | "Latin-1";
  /** Throws when the text holds a character that the file's encoding cannot. */
  encode(text: string): Buffer;
}

/** Gives nothing for a binary file. */
export function decodeFile(bytes: Buffer): TextFile | undefined {
  const mark = bytes.toString("hex", 0, 3);
  if (/^(?:fffe|feff)/.test(mark) && bytes.length % 2 === 0) return utf16(bytes, mark.startsWith("feff"));
  if (bytes.subarray(0, 8000).includes(0)) return undefined;
  const prefix = bytes.subarray(0, mark === "efbbbf" ? 3 : 0);
  const body = bytes.subarray(prefix.length);
  const file: TextFile = isUtf8(body)
    ? { text: body.toString(), encoding: "UTF-8", encode: Buffer.from }
    : notUtf8(body);
  return { ...file, encode: (changed) => Buffer.concat([prefix, file.encode(changed)]) };
}

function utf16(bytes: Buffer, isBigEndian: boolean): TextFile {
  const ordered = (units: Buffer): Buffer => (isBigEndian ? Buffer.from(units).swap16() : units);
  return {
    text: ordered(bytes).toString("utf16le", 2),
    encoding: "UTF-16",
    encode: (text) => ordered(Buffer.from(`\ufeff${text}`, "utf16le")),
  };
}

/**
 * UTF-8 with a few stray bytes keeps each of them as a lone surrogate, as Python does. Anything else is read a byte
 * at a time, which is right for Latin-1 and leaves the ASCII of any other encoding editable.
 */
function notUtf8(bytes: Buffer): TextFile {
  const text = decodePath(bytes);
  const wide = text.replace(/[\0-\x7f]+/g, "");
  const strays = wide.length - wide.replace(/\p{Surrogate}/gu, "").length;
  return strays <= wide.length / 2
    ? { text, encoding: "UTF-8", encode: encodePath }
    : { text: bytes.toString("latin1"), encoding: "Latin-1", encode: encodeLatin1 };
}

function encodeLatin1(text: string): Buffer {
  const wide = NOT_LATIN1.exec(text)?.[0];
  if (wide) throw new Error(`Nothing changed: the file is not UTF-8, so it cannot hold "${wide}". Use an escape.`);
  return Buffer.from(text, "latin1");
}
