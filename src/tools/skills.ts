import type { TreeFiles } from "../git/types.ts";

const SKILL_FILE = /^(?:(.+)\/)?\.(?:agents|claude|github)\/skills\/([^/]+)\/SKILL\.md$/i;
const MAX_SKILLS = 100;
const MAX_DESCRIPTION = 1024;
const MAX_TEXT = 48_000;

export interface Skill {
  path: string;
  description: string;
  text: string;
}

/** The Agent Skills kept in these folders. Of two with one name, the one in the later folder wins. */
export async function loadSkills(files: TreeFiles, folders: string[]): Promise<Skill[]> {
  const found = files.paths.flatMap((path) => {
    const [, folder = ".", name] = (/skill\.md$/i.test(path) && SKILL_FILE.exec(path)) || [];
    return name && folders.includes(folder) ? [{ path, name, depth: folders.indexOf(folder) }] : [];
  });
  if (found.length === 0) return [];
  const byName = new Map(
    found
      .toReversed()
      .sort((one, other) => one.depth - other.depth)
      .map(({ name, path }) => [name, path]),
  );

  // The bundle gives a CommonJS package only its default export.
  const { default: yaml } = await import("yaml");
  const reading = [...byName.values()]
    .sort()
    .slice(0, MAX_SKILLS)
    .map(async (path) => {
      const text = ((await files.read(path)) ?? "").replace(/\r\n?/g, "\n");
      const header = /^\s*---[ \t]*\n(.*?)\n---/s.exec(text)?.[1] ?? "";
      const document = yaml.parseDocument(header);
      if (document.get("disable-model-invocation") === true) return [];
      // An unquoted colon is not YAML, yet many skills have one and other agents accept it.
      const described =
        document.errors.length > 0 ? /^description:(.+)/m.exec(header)?.[1] : document.get("description");
      const description = typeof described === "string" ? described.replace(/\s+/g, " ").trim() : "(no description)";
      return [{ path, description: description.slice(0, MAX_DESCRIPTION), text: text.slice(0, MAX_TEXT) }];
    });
  return (await Promise.all(reading)).flat();
}
