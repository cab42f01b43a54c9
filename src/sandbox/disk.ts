import { readFileSync, realpathSync } from "node:fs";

/** Undefined when the file is missing or unreadable. */
export function textOf(path: string | Buffer): string | undefined {
  return ifThere(() => readFileSync(path, "utf8"));
}

export function realPathOf(path: string): string | undefined {
  return ifThere(() => realpathSync.native(path));
}

/** For looks at the job's files, where whatever cannot be seen might as well not exist. */
export function ifThere<T>(look: () => T): T | undefined {
  try {
    return look();
  } catch {
    return undefined;
  }
}
