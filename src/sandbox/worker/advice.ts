import { existsSync } from "node:fs";
import { basename, join } from "node:path";
import { displayPath } from "../../paths.ts";
import { shellQuote } from "../../text.ts";
import type { Layout } from "../protocol.ts";

const DEPENDENCIES = /(^|\/)(node_modules|\.?venv|env|vendor|deps|Pods|\.bundle)\/$/;
const NOT_FOUND = /no such file|ENOENT|not found|not exist|cannot (find|open)/i;
const MAX_WATCHED = 40;

/** Says, after a command, what went wrong only because it ran in a workspace. */
export function createAdviser(root: string, { hidden, ignored, original }: Layout): (output: string) => string[] {
  const watched = ignored
    .filter((path) => DEPENDENCIES.test(path))
    .sort((a, b) => a.length - b.length)
    .slice(0, MAX_WATCHED);
  const present = (): string[] => watched.filter((path) => existsSync(join(root, path)));
  let before = present();

  return (output) => {
    const now = present();
    const gone = before.filter((path) => !now.includes(path));
    before = now;
    const advice = [];
    if (gone.length > 0) {
      const restore = `tar -C ${shellQuote(original)} -cf - ${gone.map((path) => shellQuote(`./${path}`)).join(" ")} | tar -C ${shellQuote(root)} -xf -`;
      advice.push(`Dependencies that the job installed are now gone. To bring them back: ${restore}`);
    }
    if (/Invalid cross-device link|EXDEV/.test(output)) {
      advice.push("This sandbox cannot rename a folder that it started with in one step. Use mv, which copies it.");
    }
    const sought = (NOT_FOUND.test(output) ? hidden : []).filter(
      (path) => output.includes(basename(path)) && !existsSync(join(root, path)),
    );
    if (sought.length > 0) {
      advice.push(`Hidden from commands, because of possible secrets: ${displayPath(sought.slice(0, 5).join(", "))}.`);
    }
    return advice;
  };
}
