import { matchesGlob } from "../policy/glob.ts";
import type { CheckJob } from "./types.ts";

/** Whether a path or a branch starts a workflow. As on GitHub, the last pattern that matches decides, and `!` negates. */
export function passesFilter(name: string, { paths, ignore = [] }: NonNullable<CheckJob["filter"]>): boolean {
  const matches = (patterns: string[]): boolean =>
    patterns.findLast((pattern) => matchesGlob(pattern.replace(/^!/, ""), name, "workflow"))?.startsWith("!") === false;
  return (!paths || matches(paths)) && !matches(ignore);
}
