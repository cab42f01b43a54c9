import { ignoreWithheld } from "../forge/client.ts";
import type { CommitSummary } from "../forge/objects.ts";
import { readText } from "../git/trees.ts";
import { isRecord, parseJson, parseYaml } from "../json.ts";
import { parseSubject } from "../report/title.ts";
import type { CommitStyle } from "../report/types.ts";
import type { IntakeContext } from "./types.ts";
import { visibleCharacters } from "./visible.ts";

/** The types of Conventional Commits, which commitlint's usual settings allow. */
const USUAL_TYPES = "build chore ci docs feat fix perf refactor revert style test".split(" ");
const SETTINGS_FILE = /^(\.commitlintrc(\.\w+)?|commitlint\.config\.\w+)$/;
const RULES =
  "type-enum scope-enum scope-empty header-max-length body-max-line-length subject-case signed-off-by trailer-exists".split(
    " ",
  );
const EXAMPLES = 4;
const SUBJECT_LIMIT = 72;
/** Subjects that a tool wrote, or that only name a release. They say nothing of how a change is titled. */
const ROUTINE =
  /^(?:(?:fixup|squash)! |Revert "|Merge (?:branch|pull|remote)|\[pre-commit\.ci\])|^(?:[\w()-]+: )?(?:(?:release[sd]?|version|bump(?: version)?(?: to)?|prepare(?: for)?)\W+)*(?:\S+[/@ -])?v?\d+\.\d+\S*(?: release)?$|^release[sd]? v?\d+\.\d/i;

/** A commitlint rule that is turned on: `always` or `never`, and its value. */
type Rules = Record<string, { when: string; value: unknown } | undefined>;

/** How the repository writes its commits, from its recent history and its commitlint and DCO settings. */
export async function readCommitStyle({ forge, remote, repository }: IntakeContext): Promise<CommitStyle> {
  const read = (path: string): Promise<string | undefined> => readText(remote.repo, repository.trusted, path);
  const file = repository.paths.find((path) => SETTINGS_FILE.test(path));
  const [history, text] = await Promise.all([
    forge.commits(repository.trusted).catch(ignoreWithheld),
    read(file ?? "package.json"),
  ]);
  const settings = file
    ? text
    : text?.includes('"commitlint"')
      ? JSON.stringify(fieldOf(parseJson(text), "commitlint"))
      : undefined;
  const hasDco = repository.paths.some((path) => /^(\.github\/(workflows\/)?dco\b.*\.ya?ml|DCO(\.\w+)?)$/i.test(path));
  return { ...commitStyleOf(history ?? [], settings, hasDco), owner: forge.context.owner };
}

export function commitStyleOf(history: CommitSummary[], commitlint: string | undefined, hasDco: boolean): CommitStyle {
  const messages = history
    .filter(({ isMerge, author }) => !isMerge && !author.includes("[bot]"))
    .map(({ message }) => message);
  const subjects = messages
    .map((message) =>
      (message.split("\n")[0] ?? "")
        .slice(0, 200)
        .replace(/ \(#\d+\)\s*$/, "")
        .trim(),
    )
    .filter((subject) => !ROUTINE.test(subject));
  const mostly = (test: (subject: string) => boolean): boolean =>
    subjects.length >= 3 && subjects.filter(test).length >= 0.6 * subjects.length;
  const rules = rulesIn(commitlint ?? "");
  const isPreset = /config-(conventional|angular)/.test(commitlint ?? "");
  const isConventional = isPreset || mostly((subject) => USUAL_TYPES.includes(parseSubject(subject).type ?? ""));
  const listed = (name: string): string[] | undefined => {
    const { when, value } = rules[name] ?? {};
    return when === "always" && Array.isArray(value) && value.length > 0 ? value.map(String) : undefined;
  };
  const types = listed("type-enum") ?? (isConventional ? USUAL_TYPES : undefined);
  const wantedCase = rules["subject-case"];
  const hasAreas = !types && mostly((subject) => /^[\w./*, -]{1,40}: /.test(subject));

  return {
    types,
    scopes: listed("scope-enum"),
    needsScope:
      rules["scope-empty"]?.when === "never" || (!!types && mostly((subject) => !!parseSubject(subject).scope)),
    hasAreas,
    lowerCase: wantedCase
      ? /lower/.test(String(wantedCase.value)) === (wantedCase.when === "always")
      : isPreset || mostly((subject) => /^\p{Ll}/u.test(parseSubject(subject).text)),
    fullStop: !commitlint && mostly((subject) => subject.endsWith(".")),
    subjectLimit: Math.min(SUBJECT_LIMIT, Number(rules["header-max-length"]?.value) || SUBJECT_LIMIT),
    lineLimit: Math.min(72, Number(rules["body-max-line-length"]?.value) || 72),
    signOff:
      hasDco ||
      [rules["signed-off-by"], rules["trailer-exists"]].some(
        (rule) => rule?.when === "always" && /signed-off/i.test(String(rule.value ?? "signed-off")),
      ) ||
      (messages.length > 0 && messages.every((message) => /^Signed-off-by: /im.test(message))),
    examples: subjects.length >= 3 ? examplesAmong(subjects) : [],
  };
}

/** The newest subjects that would fit. One for each first word comes first, so that a run of chores hides no fix. */
function examplesAmong(subjects: string[]): string[] {
  const fitting = subjects.map(visibleCharacters).filter(({ length }) => length <= SUBJECT_LIMIT);
  const words = fitting.map((subject) => /\p{L}+/u.exec(subject)?.[0]);
  const varied = fitting.filter((_, index) => words.indexOf(words[index]) === index);
  return [...new Set([...varied, ...fitting])].slice(0, EXAMPLES);
}

/** Settings in JavaScript are never run. A rule that is written as a plain list reads as YAML all the same. */
function rulesIn(text: string): Rules {
  const whole = fieldOf(parseYaml(text), "rules");
  const code = text.replace(/(^|\s)\/\/.*/g, "");
  const entries = RULES.map((name) => {
    const list = new RegExp(`${name}["']?\\s*:\\s*(\\[[^[\\]]*(?:\\[[^[\\]]*\\][^[\\]]*)?\\])`).exec(code)?.[1];
    const rule = fieldOf(whole, name) ?? parseYaml(list?.replace(/\s+/g, " ") ?? "");
    const [level, when, value] = Array.isArray(rule) ? rule : [];
    return [name, /^2$|Error$/.test(String(level)) ? { when, value } : undefined];
  });
  return Object.fromEntries(entries);
}

function fieldOf(value: unknown, name: string): unknown {
  return isRecord(value) ? value[name] : undefined;
}

/** What the model needs in order to title its change as the repository does. */
export function describeCommitStyle({ examples, types, scopes }: CommitStyle): string {
  return [
    examples.length > 0 &&
      `Write the title as this repository does: ${examples.map((example) => JSON.stringify(example)).join(", ")}`,
    types && types !== USUAL_TYPES && `Its types: ${types.join(" ")}`,
    scopes && `Its scopes: ${scopes.slice(0, 50).join(" ")}`,
  ]
    .filter(Boolean)
    .join("\n");
}
