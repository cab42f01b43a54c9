import { posix } from "node:path";
import { diffArrays } from "diff";

const COMPILED = /\.(c|cc|cpp|cxx|h|hh|hpp|s|S|m|f90|o|obj)$/;
/** CMake's `#[[` reaches beyond its line, and so does a backslash. */
const BLANK_OR_COMMENT = /^\s*(#(?!\[=*\[|\]).*\r?)?$/;
const MAX_EDITS = 1000;

/** A line that could steer a check. */
interface Statement {
  text: string;
  /** The same for two lines that differ only in spacing and in the moved files that they name. */
  shape: string;
  /** The lines just above it that the change is free to write. */
  above: string[];
}

/**
 * Any line of a Makefile or a CMake file can switch a check off (`SHELL = true`, `.IGNORE:`), so the change keeps only
 * what names the source files that it adds or removes: in a list, among prerequisites, or as a rule of their own.
 */
export function restoreMakefile(base: string | undefined, change: string, moved: string[]): string | undefined {
  if (base === undefined) return undefined;
  const stems = new Set(moved.filter((path) => COMPILED.test(path)).map((path) => posix.parse(path).name));
  const isMoved = (word: string): boolean =>
    /^[\w./$(){}-]+$/.test(word) && COMPILED.test(word) && stems.has(posix.parse(word).name);
  const [before, after] = [outline(base, isMoved), outline(change, isMoved)];
  const parts = diffArrays(before.statements, after.statements, {
    comparator: (one, other) => one.shape === other.shape,
    maxEditLength: MAX_EDITS,
  });
  if (parts?.every(({ added, removed }) => !added && !removed)) return change;
  if (!parts || stems.size === 0) return base;
  const lines = parts.flatMap(({ added, removed, value }) =>
    value.flatMap(({ text, above }) => (removed ? [text] : added ? above : [...above, text])),
  );
  return [...lines, ...after.below].join("\n");
}

function outline(text: string, isMoved: (word: string) => boolean): { statements: Statement[]; below: string[] } {
  const statements: Statement[] = [];
  let free: string[] = [];
  let isInOwnRule = false;
  for (const line of text.split(/(?<!\\\r?)\n/)) {
    const words = line.split(/(?:\\\r?\n|\s)+|(?=\)\s*$)/).filter(Boolean);
    const others = words
      .filter((word) => !isMoved(word))
      .join(" ")
      .replace(/ \)$/, ")");
    const namesMoved = words.some(isMoved);
    const isRecipe = line.startsWith("\t");
    if (!isRecipe) isInOwnRule = isMoved(/^([^\s:=]+) *:(?!=)/.exec(line)?.[1] ?? "");
    const last = statements.at(-1);

    if (isInOwnRule || BLANK_OR_COMMENT.test(line) || (namesMoved && /^([\w-]+ ?\+=)?$/.test(others))) {
      free.push(line);
    } else if (namesMoved && others === ")" && last) {
      // The bracket that closes a CMake list has moved down with its last file.
      last.text = [last.text, ...free.splice(0), line].join("\n");
      last.shape += ")";
    } else {
      statements.push({ text: line, shape: (isRecipe ? "\t" : "") + others, above: free });
      free = [];
    }
  }
  return { statements, below: free };
}

interface Rule {
  names: string[];
  needs: string[];
  recipe: string;
}

/** What `make` would run for these targets, as far as rules and plain variables tell. */
export function recipesOf(makefile: string, targets: string[]): string[] {
  const text = makefile.replace(/\r/g, "").replace(/\\\n/g, " ");
  const variables = new Map([["MAKE", "make"]]);
  const expand = (line: string): string =>
    line.replace(/\$\$|\$[({](\w+)[)}]/g, (_, name?: string) => (name ? (variables.get(name) ?? "") : "$"));
  for (const [, name = "", operator, value = ""] of text.matchAll(/^(?:export +)?(\w+) *([:?+]*)= *(.*)/gm)) {
    variables.set(name, expand(operator === "+" ? `$(${name}) ${value}` : value).slice(0, 2000));
  }
  const rules: Rule[] = [
    ...text.matchAll(
      /^([^\s#=:][^\n#=:]*)::?(?!=)([^\n;]*);?(.*(?:\n(?:\t.*|#.*|(?:ifn?eq|ifn?def|else|endif)\b.*|$))*)/gm,
    ),
  ].map(([, names = "", needs = "", recipe = ""]) => ({
    names: expand(names).split(/\s+/),
    needs: expand(needs).split(/\s+/),
    recipe,
  }));
  const wanted = new Set(targets.length > 0 ? targets : rules.find(({ names }) => !names[0]?.startsWith("."))?.names);
  const rulesFor = indexRules(rules);
  const recipes: string[] = [];
  for (const target of wanted) {
    for (const { needs, recipe } of rulesFor(target)) {
      for (const need of needs) wanted.add(need);
      const first = needs.find(Boolean) ?? "";
      recipes.push(
        ...recipe.split("\n").map((line) => expand(line.replaceAll("$<", () => first)).replace(/^\s*[@+-]*/, "")),
      );
    }
  }
  return recipes.filter(Boolean);
}

function indexRules(rules: Rule[]): (target: string) => Rule[] {
  const byName = new Map(
    rules.flatMap(({ names }) => names.filter(Boolean).map((name): [string, Rule[]] => [name, []])),
  );
  for (const rule of rules) for (const name of rule.names) byName.get(name)?.push(rule);
  const patterns = [...byName.keys()].filter((name) => name.includes("%"));
  const fits = (pattern: string, target: string): boolean => {
    const [head = "", tail = ""] = pattern.split("%");
    return target.length >= pattern.length && target.startsWith(head) && target.endsWith(tail);
  };
  return (target) =>
    [target, ...patterns.filter((pattern) => fits(pattern, target))].flatMap((name) => byName.get(name) ?? []);
}
