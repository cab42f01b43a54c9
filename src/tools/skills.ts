import { parseDocument } from "yaml";
import type { TreeFiles } from "../git/types.ts";

const SKILL_FILE = /^(?:(.+)\/)?\.(?:agents|claude|github)\/skills\/([^/]+)\/SKILL\.md$/i;
/** In a list of files, a folder of skills, its parent or one skill in it can only be a link. */
const LINK = /(?:^|\/)\.(?:agents|claude|github)(\/skills(\/[^/]+)?)?$/i;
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
  const found = [...files.paths, ...(await behindLinks(files))].flatMap((path) => {
    const [, folder = ".", name] = (/skill\.md$/i.test(path) && SKILL_FILE.exec(path)) || [];
    return name && folders.includes(folder) ? [{ path, name, depth: folders.indexOf(folder) }] : [];
  });
  const byName = new Map(
    found
      .toReversed()
      .sort((one, other) => one.depth - other.depth)
      .map(({ name, path }) => [name, path]),
  );

  const reading = [...byName.values()]
    .sort()
    .slice(0, MAX_SKILLS)
    .map(async (path) => {
      const text = ((await files.read(path)) ?? "").replace(/\r\n?/g, "\n");
      const header = /^\s*---[ \t]*\n(.*?)\n---/s.exec(text)?.[1] ?? "";
      const document = parseDocument(header);
      if (document.get("disable-model-invocation") === true) return [];
      // An unquoted colon is not YAML, yet many skills have one and other agents accept it.
      const described =
        document.errors.length > 0 ? /^description:(.+)/m.exec(header)?.[1] : document.get("description");
      const description = typeof described === "string" ? described.replace(/\s+/g, " ").trim() : "(no description)";
      return [{ path, description: description.slice(0, MAX_DESCRIPTION), text: text.slice(0, MAX_TEXT) }];
    });
  return (await Promise.all(reading)).flat();
}

/** The skills that links lead to, under the paths that go through the links. */
async function behindLinks(files: TreeFiles): Promise<string[]> {
  const links = files.paths.flatMap((path) => {
    const match = LINK.exec(path);
    return match ? [{ path, isSkills: Boolean(match[1]), isSkill: Boolean(match[2]) }] : [];
  });
  if (links.length === 0) return [];
  const tails = [...new Set(files.paths.flatMap((path) => /(?:^|\/)([^/]+\/SKILL\.md)$/i.exec(path)?.[1] ?? []))];
  const candidates = links
    .flatMap(({ path, isSkills, isSkill }) =>
      isSkill ? [`${path}/SKILL.md`] : tails.map((tail) => `${path}${isSkills ? "" : "/skills"}/${tail}`),
    )
    .slice(0, 2 * MAX_SKILLS);
  const texts = await Promise.all(candidates.map((path) => files.read(path)));
  return candidates.filter((_, index) => texts[index] !== undefined);
}
