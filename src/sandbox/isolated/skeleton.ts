import { chmodSync, lstatSync, mkdirSync, rmSync, symlinkSync, utimesSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { onDisk } from "../disk.ts";

/**
 * Makes mount points and small files beneath a folder. Before a restart, commands may have put links there, which
 * would make errand write, and root mount, outside the folder. So a link is never followed, but replaced.
 */
export class Skeleton {
  readonly #base: string;
  readonly #made = new Set(["/"]);

  constructor(base: string) {
    this.#base = base;
    mkdirSync(base, { recursive: true });
  }

  folder(path: string): string {
    const full = join(this.#base, path);
    if (this.#made.has(path)) return full;
    this.folder(dirname(path));
    const bytes = onDisk(this.#base, path);
    const stats = lstatSync(bytes, { throwIfNoEntry: false });
    if (stats && !stats.isDirectory()) rmSync(bytes);
    if (stats?.isDirectory()) chmodSync(bytes, stats.mode | 0o700);
    else mkdirSync(bytes);
    this.#made.add(path);
    return full;
  }

  /** Dated long ago, so that nothing takes it for an edit. */
  file(path: string, content: string | Buffer): void {
    const full = this.#cleared(path);
    writeFileSync(full, content, { flag: "wx" });
    utimesSync(full, 1, 1);
  }

  link(path: string, target: string): void {
    if (!this.#made.has(path)) symlinkSync(target, this.#cleared(path));
  }

  #cleared(path: string): Buffer {
    this.folder(dirname(path));
    const full = onDisk(this.#base, path);
    if (lstatSync(full, { throwIfNoEntry: false })) rmSync(full, { recursive: true });
    return full;
  }
}
