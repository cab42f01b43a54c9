import {
  closeSync,
  constants,
  mkdirSync,
  openSync,
  readSync,
  readdirSync,
  readlinkSync,
  realpathSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { basename, dirname, isAbsolute, join, relative } from "node:path";
import { isWithin } from "../paths.ts";
import type { Calls, WorkerSetup } from "../protocol.ts";

const MAX_LINKS = 40;

/** `hidden` files are there, since there is no sandbox to take them away, but are reported missing. */
export function readEntry(
  { root, cwd }: WorkerSetup,
  given: string,
  maxBytes: number,
  hidden: string[],
): { answer: Calls["read"]["answer"]; bytes?: Buffer } {
  const path = resolved(cwd, given);
  const stats = attempt(() => statSync(path));
  if (!stats || hidden.includes(relative(root, path))) return { answer: { path, kind: "missing" } };
  if (stats.isDirectory()) {
    const entries = readdirSync(path, { withFileTypes: true });
    return {
      answer: { path, kind: "folder", names: entries.map((one) => one.name + (one.isDirectory() ? "/" : "")).sort() },
    };
  }
  if (!stats.isFile()) return { answer: { path, kind: "special" } };
  // Files in /proc claim to be empty.
  const bytes = readStart(path, Math.min(maxBytes, stats.size || 2 ** 16));
  return { answer: { path, kind: "file", size: stats.size || bytes.length }, bytes };
}

export function writeEntry({ root, cwd }: WorkerSetup, given: string, bytes: Buffer): void {
  const path = resolved(cwd, given);
  if (![root, resolved("/", "tmp")].some((folder) => isWithin(path, folder))) {
    throw new Error(`${path} is outside the checkout. Files can be written only there and in /tmp.`);
  }
  if (attempt(() => statSync(path))?.isFile() === false) throw new Error(`${path} is not a regular file.`);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, bytes);
}

function readStart(path: string, length: number): Buffer {
  const buffer = Buffer.allocUnsafe(length);
  if (length === 0) return buffer;
  const descriptor = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
  try {
    return buffer.subarray(0, readSync(descriptor, buffer));
  } finally {
    closeSync(descriptor);
  }
}

/** With every link followed, even one that leads to nothing yet. */
function resolved(folder: string, given: string, links = 0): string {
  if (links > MAX_LINKS) throw new Error(`${given} leads through too many symbolic links.`);
  const path = isAbsolute(given) ? given : `${folder}/${given}`;
  const real = attempt(() => realpathSync.native(path));
  if (real) return real;
  const parent = resolved("/", dirname(path), links);
  const last = join(parent, basename(path));
  const target = attempt(() => readlinkSync(last));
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
