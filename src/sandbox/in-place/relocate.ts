import { existsSync, lstatSync, readFileSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { ifThere, textOf } from "../disk.ts";
import { isWithin } from "../paths.ts";

const MAX_SCRIPT_BYTES = 2 ** 20;

/**
 * Points the tools in a copy of the checkout at that copy. Otherwise a virtualenv would run the model's own files and
 * packages, whichever tree is being checked. Gives the variables for its commands.
 */
export function relocate(
  from: string,
  to: string,
  ignored: string[],
  env: Record<string, string>,
): Record<string, string> {
  const moved = (path: string): string => (isWithin(path, from) ? to + path.slice(from.length) : path);
  const movedAll = (text: string): string => text.replace(/(?<![\w./-])\/[^\n"':]*/g, moved);
  // A virtualenv that ignores itself is listed by its contents.
  const folders = new Set(ignored.map((path) => join(to, path.replace(/pyvenv\.cfg$/, ""))));
  for (const venv of [...folders].filter((folder) => existsSync(join(folder, "pyvenv.cfg")))) {
    for (const file of [...filesIn(join(venv, "bin"), /./), ...editableFiles(venv)]) {
      const text = readFileSync(file, "utf8");
      if (!text.includes("\0") && text.includes(from)) writeFileSync(file, movedAll(text));
    }
  }

  const relocated = Object.fromEntries(
    Object.entries(env).map(([name, value]) => [name, value.split(":").map(moved).join(":")]),
  );
  // A virtualenv elsewhere cannot be changed, but PYTHONPATH comes before its editable installs.
  const outside = [env.VIRTUAL_ENV, ...(env.PATH?.split(":").map((folder) => join(folder, "..")) ?? [])];
  const editable = outside
    .flatMap((prefix) => (prefix && !isWithin(prefix, from) ? editableFiles(prefix) : []))
    .flatMap((file) => textOf(file)?.split("\n") ?? [])
    .filter((line) => isWithin(line, from))
    .map(moved);
  if (editable.length > 0) relocated.PYTHONPATH = [relocated.PYTHONPATH ?? [], ...new Set(editable)].flat().join(":");
  return relocated;
}

function editableFiles(prefix: string): string[] {
  const pythons = ifThere(() => readdirSync(join(prefix, "lib")))?.filter((name) => name.startsWith("python")) ?? [];
  return pythons.flatMap((name) =>
    filesIn(join(prefix, "lib", name, "site-packages"), /\.(pth|egg-link)$|^__editable__.*\.py$/),
  );
}

function filesIn(folder: string, pattern: RegExp): string[] {
  return (ifThere(() => readdirSync(folder, { withFileTypes: true })) ?? [])
    .filter((entry) => entry.isFile() && pattern.test(entry.name))
    .map(({ name }) => join(folder, name))
    .filter((file) => lstatSync(file).size < MAX_SCRIPT_BYTES);
}
