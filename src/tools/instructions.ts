import { posix } from "node:path";
import { SetupError } from "../errors.ts";
import type { TreeFiles } from "../git/types.ts";
import { hiddenBy } from "../policy/paths.ts";
import type { Policy } from "../policy/types.ts";
import { loadSkills } from "./skills.ts";
import type { Instructions } from "./types.ts";

/** The first group is the folder that the file covers. */
const INSTRUCTION_FILE = /^(?:(.*?)\/)??(?:AGENTS\.md|(?:\.claude\/)?CLAUDE\.md|\.github\/copilot-instructions\.md)$/i;
const CONTRIBUTING = /^(?:\.github\/|docs\/)?CONTRIBUTING(?:\.(?:md|rst|txt|adoc))?$/i;
/** Code comes first, since an `@path` inside it is not an import. */
const IMPORT = /^ *```[^]*?^ *```|`[^`\n]*`|(?<!\S)@(\S+)/gm;
/** A README, a manifest or code is imported to be read, and stays the project's to change. */
const RULES_FILE = /(^|\/)(?!readme|changelog|requirements)[^/]*\.(md[cx]?|markdown|rst|txt)$/i;
const MAX_IMPORT_DEPTH = 5;
const MAX_FILES = 20;
const MAX_CHARACTERS = 32_000;

interface InstructionFile {
  path: string;
  text: string;
}

export async function loadInstructions(
  files: TreeFiles,
  workingDirectory: string,
  hide: string[] = [],
): Promise<Instructions> {
  const isHidden = hiddenBy(hide);
  const importable = new Set(files.paths);
  const byFolder = new Map<string, string[]>();
  for (const path of files.paths) {
    const [isInstruction, folder = "."] = INSTRUCTION_FILE.exec(path) ?? [];
    if (isInstruction) byFolder.set(folder, [...(byFolder.get(folder) ?? []), path]);
  }
  const loaded = new Map<string, Promise<InstructionFile[]>>();
  async function readFolders(folders: string[]): Promise<InstructionFile[]> {
    const reading = folders.map((folder) => {
      const paths = byFolder.get(folder);
      if (paths && !loaded.has(folder))
        loaded.set(
          folder,
          readFolder(files, paths, (path) => importable.has(path) && !isHidden(path)),
        );
      return loaded.get(folder) ?? Promise.resolve([]);
    });
    return (await Promise.all(reading)).flat();
  }

  const covering = foldersDownTo(workingDirectory);
  const [own, skills] = await Promise.all([readFolders(covering), loadSkills(files, covering)]);
  const fromHere = (path: string): string => posix.relative(posix.join("/", workingDirectory), `/${path}`);
  const listed = skills.map(({ path, description }) => `- ${fromHere(path)}: ${description}`);
  const sections = [...new Set(own.map(describeInstructions))];
  const guide = files.paths.find((path) => CONTRIBUTING.test(path) && !isHidden(path));
  if (guide && !own.some(({ path }) => path === guide))
    sections.push(`The project's rules for changes are in ${fromHere(guide)}.`);
  if (listed.length > 0)
    sections.push(`Skills. When one fits the task, read it with read_file first:\n${listed.join("\n")}`);

  return {
    prompt: sections.join("\n\n"),
    async nested(path) {
      const found = await readFolders(foldersDownTo(path).filter((folder) => !covering.includes(folder)));
      return found.filter((file) => !own.some((other) => other.path === file.path));
    },
    skill: (path) => skills.find((skill) => skill.path === path)?.text,
  };
}

/** An edit to an imported document would steer later runs, as one to the instruction file itself would. */
export async function protectImports(policy: Policy, files: TreeFiles): Promise<Policy> {
  const tracked = new Set(files.paths);
  const imported = new Set<string>();
  const canImport = (path: string): boolean => {
    if (tracked.has(path) && RULES_FILE.test(path)) imported.add(path);
    return tracked.has(path);
  };
  // A file that is not text is reported when the model would get it.
  for (const path of files.paths.filter((one) => INSTRUCTION_FILE.test(one)))
    await readFolder(files, [path], canImport).catch(() => {});
  return imported.size > 0 ? { ...policy, imported: [...imported] } : policy;
}

export function describeInstructions({ path, text }: InstructionFile): string {
  return `Instructions from ${path}:\n${text}`;
}

/** A folder's files, each followed by the files that it imports. A text that came before is left out. */
async function readFolder(
  files: TreeFiles,
  paths: string[],
  canImport: (path: string) => boolean,
): Promise<InstructionFile[]> {
  const found: InstructionFile[] = [];
  const visited = new Set<string>();
  async function visit(path: string, depth: number): Promise<void> {
    if (visited.has(path) || (depth > 0 && visited.size >= MAX_FILES)) return;
    visited.add(path);
    const written = (await files.read(path)) ?? "";
    if (depth > 0 && written.includes("\0")) return;
    const whole = tidy(path, written);
    const imports = [...whole.matchAll(IMPORT)].flatMap(([, target]) => {
      const spellings = target && depth < MAX_IMPORT_DEPTH ? [target, target.replace(/[.,;:!?)]{1,3}$/, "")] : [];
      const imported = spellings.map((one) => posix.join(posix.dirname(path), one)).find(canImport);
      return imported ? [{ mention: `@${target}`, imported }] : [];
    });
    const mentions = new Set(imports.map(({ mention }) => mention));
    const text = whole
      .split("\n")
      .filter((line) => !mentions.has(line.trim()))
      .join("\n")
      .trim();
    if (text !== "" && !found.some((other) => other.text === text)) found.push({ path, text });
    for (const { imported } of imports) await visit(imported, depth + 1);
  }
  for (const path of paths) await visit(path, 0);
  return found;
}

function tidy(path: string, written: string): string {
  if (written.includes("\0"))
    throw new SetupError(`${path} is not UTF-8 text: it holds NUL bytes, as UTF-16 does. Save it as UTF-8.`);
  const text = written.replace(/\r\n?/g, "\n").trim();
  if (text.length <= MAX_CHARACTERS) return text;
  const kept = text.slice(0, text.lastIndexOf("\n", MAX_CHARACTERS) + 1);
  return `${kept}[too long to include whole: read the rest of ${path} when it matters]`;
}

/** The top folder, and each one on the way to this path, the path included. */
function foldersDownTo(path: string): string[] {
  const parts = path.split("/").filter((part) => part !== "" && part !== ".");
  return [".", ...parts.map((_, index) => parts.slice(0, index + 1).join("/"))];
}
