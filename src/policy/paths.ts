import { posix } from "node:path";
import { FORGE_FOLDERS } from "../paths.ts";
import { DEFAULT_POLICY_FILE } from "./defaults.ts";
import { compileGlob } from "./glob.ts";
import { flowList } from "./suggest.ts";
import type { Objection, Policy, Verdict } from "./types.ts";

type PathTest = (path: string) => boolean;

/** What would let a change run with the job's credentials, skip its review, or steer a later run. */
const BUILT_IN: [what: string, paths: RegExp][] = [
  [
    "a workflow or an action",
    new RegExp(`^(${FORGE_FOLDERS.join("|").replaceAll(".", "\\.")})(/(workflows|actions)(/|$)|$)`),
  ],
  ["a CODEOWNERS file", /^((\.github|\.gitea|docs)\/)?codeowners$/],
  ["the list of submodules", /^\.gitmodules$/],
  [
    "an instruction file",
    /(^|\/)((agents(\.override)?|claude(\.local)?|\.github\/copilot-instructions)\.md$|\.(agents|claude|github)(\/skills(\/|$)|$))/,
  ],
];

/** For a path from the checkout's top folder. */
export function judgeWrite(policy: Policy, path: string): Verdict {
  const objection = objectionsOf(policy)(path);
  return objection ? { decision: "deny", kind: "file", subject: path, ...objection } : { decision: "allow" };
}

/** Hidden paths count too: they are carried over unchanged. */
export function protectedBy(policy: Policy): PathTest {
  const objectionTo = objectionsOf(policy);
  return (path) => objectionTo(path) !== undefined;
}

export function hiddenBy(globs: string[]): PathTest {
  const tests = globs.map(compile);
  return (path) => tests.length > 0 && matchesAny(tests, canonical(path));
}

function objectionsOf({
  file,
  files,
  imported = [],
}: Policy): (path: string) => Pick<Objection, "reason" | "mend"> | undefined {
  const listed = (["hide", "protect"] as const).flatMap((list) =>
    files[list].map((glob) => ({ list, glob, matches: compile(glob) })),
  );
  const unprotected = files.unprotect.map(compile);
  const named = new Map([
    ...imported.map((path) => [canonical(path), "imported by an instruction file"] as const),
    ...[file, DEFAULT_POLICY_FILE].map((path) => [canonical(path), "the policy"] as const),
  ]);
  return (path) => {
    const name = canonical(path);
    const entry = listed.find(({ matches }) => matches(name));
    if (entry) {
      const others = files[entry.list].filter((glob) => glob !== entry.glob);
      return {
        reason: `${path} is ${entry.list === "hide" ? "hidden" : "protected"} by "${entry.glob}" in files.${entry.list}.`,
        mend: `files: { ${entry.list}: ${flowList(others)} }`,
      };
    }
    const what = named.get(name) ?? BUILT_IN.find(([, paths]) => paths.test(name))?.[0];
    if (what === undefined || matchesAny(unprotected, name)) return undefined;
    return {
      reason: `${path} is protected, because it is ${what}.`,
      mend: `files: { unprotect: ${flowList([...files.unprotect, path.includes("/") ? path : `/${path}`])} }`,
    };
  };
}

function matchesAny(tests: PathTest[], name: string): boolean {
  return tests.some((matches) => matches(name));
}

/** As in .gitignore: a pattern with no slash inside matches at any depth, and a folder covers all that it holds. */
function compile(glob: string): PathTest {
  const slashed = glob.replace(/\\(?![[\]{}()?])/g, "/");
  const anchored = /\/./.test(slashed);
  const body = fold(posix.normalize(slashed))
    .replace(/^\/|\/$/g, "")
    .replace(/^\.?$/, "**");
  return compileGlob(`${anchored ? "" : "**/"}${body.replace(/\/\*\*$/, "")}/**`);
}

/** One spelling for all the names that Linux, macOS or Windows would take for the same file. */
function canonical(path: string): string {
  const parts = fold(path)
    .split(/[/\\]/)
    .map((part) => (part === ".." ? part : part.replace(/(?<![. ])[. ]+$/, "") || "."));
  return posix.join("/", parts.join("/"), ".").slice(1);
}

function fold(text: string): string {
  if (/^[ -~]*$/.test(text)) return text.toLowerCase();
  const visible = text.replace(/[\u200C-\u200F\u202A-\u202E\u206A-\u206F\uFEFF]/g, "");
  return visible.toUpperCase().toLowerCase().normalize("NFC");
}
