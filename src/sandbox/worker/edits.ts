import { createHash } from "node:crypto";
import { mkdirSync, writeFileSync } from "node:fs";
import { basename, join, relative, resolve } from "node:path";
import { tryOrUndefined } from "../../errors.ts";
import { contentOf, statOf, textOf } from "../disk.ts";
import type { WorkerSetup } from "../protocol.ts";

const MAX_COPY_BYTES = 2 ** 20;
const MAX_WORDS = 200;
/** The rest of a simple command, and the same up to its first redirection. */
const REST = String.raw`(?:'[^']*'|"[^"]*"|[^\n;&|'"]){0,2000}`;
const UNTIL_REDIRECT = String.raw`(?:'[^']*'|"[^"]*"|[^\n;&|'">]){0,2000}>`;
/** Commands that write text of the model's own. The words of the group may be the files. */
const WRITES_TEXT = new RegExp(
  String.raw`\b(?:(?:echo|printf)\b${UNTIL_REDIRECT}|cat\b(?=[^\n;&|]{0,500}<<)|(?:sed|perl) +(?:-\w+ +){0,3}-\w*i)(${REST})`,
  "g",
);
/** Commands with which the model may change or undo its edits without naming each file. */
const EDITS_MANY =
  /(^|[\s;&|(])(rm|mv|cp|find|sed|perl|patch|git\s[^\n;&|]{0,200}\b(checkout|restore|stash|reset|revert|clean|apply|switch))\b/;
const SCRATCH = /\.(log|tmp|pid|out|bak)$/;

interface Edit {
  /** The file's size and time after the edit. */
  stamp: string;
  /** Whether a command that was not aimed at the file has since rewritten it. */
  isOverwritten?: boolean;
}

/**
 * The files that the model wrote itself, as opposed to those that its builds and tests wrote. Only the former are
 * missed when a snapshot leaves them out. The log is kept on disk, because workers are restarted.
 */
export class EditLog {
  readonly #root: string;
  readonly #cwd: string;
  readonly #folder: string;
  readonly #edits: Map<string, Edit>;

  constructor({ root, cwd, privateDir }: WorkerSetup) {
    this.#root = root;
    this.#cwd = cwd;
    this.#folder = join(privateDir, "edits");
    this.#edits =
      tryOrUndefined(() => new Map(JSON.parse(textOf(join(this.#folder, "log.json")) ?? "[]"))) ?? new Map();
  }

  paths(): string[] {
    return [...this.#edits.keys()];
  }

  /** Whether the file is just as the model wrote it. */
  isIntact(path: string): boolean {
    return this.#edits.get(path)?.stamp === this.#stampOf(path);
  }

  /** The model's version of each file that a command rewrote as a side effect. */
  overwritten(): { path: string; content: Buffer }[] {
    return [...this.#edits].flatMap(([path, { isOverwritten }]) => {
      const content = isOverwritten ? contentOf(this.#folder, copyName(path)) : undefined;
      return content ? [{ path, content }] : [];
    });
  }

  record(absolutePath: string): void {
    const path = relative(this.#root, absolutePath);
    if (/^(\.\.|\.git)(\/|$)/.test(path)) return;
    this.#edits.set(path, { stamp: this.#stampOf(path) });
    this.#save(copyName(path), contentOf(this.#root, path, MAX_COPY_BYTES) ?? "");
  }

  /** Call this before a command, and its result afterwards. */
  watch(command: string, cwd?: string): () => void {
    const folder = cwd === undefined ? this.#cwd : resolve(this.#root, cwd);
    const words = [...command.matchAll(WRITES_TEXT)].flatMap(([, text = ""]) => text.split(/[\s"'<>;&|()]+/));
    const named = [...new Set(words)].filter((word) => word && !SCRATCH.test(word)).slice(-MAX_WORDS);
    const paths = [...named.map((word) => relative(this.#root, resolve(folder, word))), ...this.paths()];
    const before = new Map(paths.map((path) => [path, this.#stampOf(path)]));
    return () => {
      for (const [path, stamp] of before) {
        if (stamp === this.#stampOf(path)) continue;
        const edit = this.#edits.get(path);
        const name = basename(path);
        if (edit && !command.includes(name) && !EDITS_MANY.test(command)) edit.isOverwritten = true;
        else if (statOf(this.#root, path)?.isFile()) this.record(join(this.#root, path));
        else this.#edits.delete(path);
        this.#save();
      }
    };
  }

  #stampOf(path: string): string {
    const stats = statOf(this.#root, path);
    return stats ? `${stats.size} ${stats.mtimeMs}` : "";
  }

  /** A full disk must not fail the edit itself. */
  #save(name?: string, content: Buffer | string = ""): void {
    tryOrUndefined(() => {
      mkdirSync(this.#folder, { recursive: true });
      if (name) writeFileSync(join(this.#folder, name), content);
      writeFileSync(join(this.#folder, "log.json"), JSON.stringify([...this.#edits]));
    });
  }
}

function copyName(path: string): string {
  return createHash("sha256").update(path, "utf16le").digest("hex");
}

export function wordsOf(content: Buffer | undefined): Set<string> {
  return new Set(content?.toString("latin1").match(/[\w\x80-\xff]+/g));
}
