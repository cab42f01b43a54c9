import { posix } from "node:path";
import { SetupError } from "../errors.ts";
import type { TreeFiles } from "../git/types.ts";
import { loadSkills } from "./skills.ts";
import type { Instructions } from "./types.ts";

const INSTRUCTION_FILE = /(?:^|\/)(?:AGENTS|CLAUDE)\.md$/i;
/** A CLAUDE.md often only points to the AGENTS.md beside it. */
const POINTER = /^@(?:\.\/)?AGENTS\.md$/im;
const MAX_CHARACTERS = 32_000;

interface InstructionFile {
  path: string;
  text: string;
}

export async function loadInstructions(files: TreeFiles, workingDirectory: string): Promise<Instructions> {
  const byFolder = new Map<string, string[]>();
  for (const path of files.paths.filter((candidate) => INSTRUCTION_FILE.test(candidate))) {
    const folder = posix.dirname(path);
    byFolder.set(folder, [...(byFolder.get(folder) ?? []), path]);
  }
  const loaded = new Map<string, Promise<InstructionFile[]>>();
  async function readFolders(folders: string[]): Promise<InstructionFile[]> {
    const reading = folders.map((folder) => {
      const paths = byFolder.get(folder);
      if (paths && !loaded.has(folder)) loaded.set(folder, readFolder(files, paths));
      return loaded.get(folder) ?? Promise.resolve([]);
    });
    return (await Promise.all(reading)).flat();
  }

  const covering = foldersDownTo(workingDirectory);
  const [own, skills] = await Promise.all([readFolders(covering), loadSkills(files, covering)]);
  const listed = skills.map(({ path, description }) => {
    return `- ${posix.relative(posix.join("/", workingDirectory), `/${path}`)}: ${description}`;
  });
  const sections = own.map(describeInstructions);
  if (listed.length > 0)
    sections.push(`Skills. When one fits the task, read it with read_file first:\n${listed.join("\n")}`);

  return {
    prompt: sections.join("\n\n"),
    nested: (path) => readFolders(foldersDownTo(path).filter((folder) => !covering.includes(folder))),
    skill: (path) => skills.find((skill) => skill.path === path)?.text,
  };
}

export function describeInstructions({ path, text }: InstructionFile): string {
  return `Instructions from ${path}:\n${text}`;
}

async function readFolder(files: TreeFiles, paths: string[]): Promise<InstructionFile[]> {
  const read = await Promise.all(
    paths.map(async (path) => ({ path, text: tidy(path, (await files.read(path)) ?? "") })),
  );
  return read.filter(({ text }, index) => text !== "" && read.findIndex((other) => other.text === text) === index);
}

function tidy(path: string, written: string): string {
  if (written.includes("\0"))
    throw new SetupError(`${path} is not UTF-8 text: it holds NUL bytes, as UTF-16 does. Save it as UTF-8.`);
  const text = written.replace(/\r\n?/g, "\n").replace(POINTER, "").trim();
  if (text.length <= MAX_CHARACTERS) return text;
  const kept = text.slice(0, text.lastIndexOf("\n", MAX_CHARACTERS) + 1);
  return `${kept}[too long to include whole: read the rest of ${path} when it matters]`;
}

/** The top folder, and each one on the way to this path, the path included. */
function foldersDownTo(path: string): string[] {
  const parts = path.split("/").filter((part) => part !== "" && part !== ".");
  return [".", ...parts.map((_, index) => parts.slice(0, index + 1).join("/"))];
}
