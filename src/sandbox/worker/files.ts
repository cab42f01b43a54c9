import {
  closeSync,
  constants,
  mkdirSync,
  openSync,
  readlinkSync,
  readSync,
  realpathSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { basename, dirname, isAbsolute, join, relative } from "node:path";
import { decodePath, displayPath, encodePath, isWithin } from "../../paths.ts";
import { namesIn } from "../disk.ts";
import type { Calls, Layout, WorkerSetup } from "../protocol.ts";

const MAX_LINKS = 40;

export function readEntry(
  { root, cwd }: WorkerSetup,
  given: string,
  maxBytes: number,
  layout: Layout | undefined,
): { answer: Calls["read"]["answer"]; bytes?: Buffer } {
  const path = resolved(cwd, unescaped(cwd, given));
  const stats = attempt(() => statSync(encodePath(path)));
  const isHidden = (stats ? layout?.unreadable : layout?.hidden)?.some((one) => isWithin(relative(root, path), one));
  if (isHidden) return { answer: { path, kind: "missing", isHidden } };
  if (!stats) return { answer: { path, kind: "missing" } };
  if (stats.isDirectory())
    return { answer: { path, kind: "folder", names: namesIn(encodePath(path)).map(displayPath).sort() } };
  if (!stats.isFile()) return { answer: { path, kind: "special" } };
  // Files in /proc claim to be empty.
  const bytes = readStart(path, Math.min(maxBytes, stats.size || 2 ** 16));
  return { answer: { path, kind: "file", size: stats.size || bytes.length }, bytes };
}

/** Returns the path with its links resolved. */
export function writeEntry({ root, cwd }: WorkerSetup, given: string, bytes: Buffer): string {
  const path = resolved(cwd, unescaped(cwd, given));
  if (![root, resolved("/", "tmp")].some((folder) => isWithin(path, folder))) {
    throw new Error(`${path} is outside the checkout. Files can be written only there and in /tmp.`);
  }
  if (attempt(() => statSync(encodePath(path)))?.isFile() === false) throw new Error(`${path} is not a regular file.`);
  mkdirSync(encodePath(dirname(path)), { recursive: true });
  writeFileSync(encodePath(path), bytes);
  return path;
}

function readStart(path: string, length: number): Buffer {
  const buffer = Buffer.allocUnsafe(length);
  if (length === 0) return buffer;
  const descriptor = openSync(encodePath(path), constants.O_RDONLY | constants.O_NONBLOCK);
  try {
    return buffer.subarray(0, readSync(descriptor, buffer));
  } finally {
    closeSync(descriptor);
  }
}

/** A listing shows a byte that is not UTF-8 as `\xe9`, so an existing file can be named that way too. */
function unescaped(cwd: string, given: string): string {
  const bytes = encodePath(given)
    .toString("latin1")
    .replace(/\\x([89a-f][\da-f])/g, (_, hex: string) => String.fromCharCode(parseInt(hex, 16)));
  const path = decodePath(Buffer.from(bytes, "latin1"));
  return path !== given && attempt(() => statSync(encodePath(resolved(cwd, path)))) ? path : given;
}

/** With every link followed, even one that leads to nothing yet. */
function resolved(folder: string, given: string, links = 0): string {
  if (links > MAX_LINKS) throw new Error(`${given} leads through too many symbolic links.`);
  const path = isAbsolute(given) ? given : `${folder}/${given}`;
  const real = attempt(() => decodePath(realpathSync.native(encodePath(path), "buffer")));
  if (real) return real;
  const parent = resolved("/", dirname(path), links);
  const last = join(parent, basename(path));
  const target = attempt(() => decodePath(readlinkSync(encodePath(last), "buffer")));
  return target === undefined ? last : resolved(parent, target, links + 1);
}

/** Undefined when there is no such file, or it is of another kind. */
function attempt<T>(look: () => T): T | undefined {
  try {
    return look();
  } catch (error) {
    if (["ENOENT", "ENOTDIR", "EINVAL", "ELOOP"].includes((error as NodeJS.ErrnoException).code ?? ""))
      return undefined;
    throw error;
  }
}
