import { posix } from "node:path";
import { GRADLE_DEPENDENCY } from "../dependencies.ts";

/* Build files that errand cannot parse in full. Each function gives the change's file with the base's checks. */

export function restoreSetupCfg(base = "", change: string): string {
  const isProduct = (section: string): boolean =>
    /^\[(metadata|options)\b/.test(section) && !section.includes("pytest11");
  return restoreParts(
    base,
    change,
    (text) => text.split(/^(?=\[)/m).filter((section) => section.startsWith("[") && !isProduct(section)),
    (rest, parts) => [rest, ...parts].join("\n"),
  );
}

export function restoreSetupPy(base: string | undefined, change: string): string | undefined {
  const hooks = (text = ""): string => String(text.match(/^.*(pytest11|cmdclass|test_suite|\.pth\b).*$/gm));
  return hooks(base) === hooks(change) ? change : base;
}

/** A new go.mod takes its folder out of `./...`; `ignore` does the same, and `replace` can swap the assertion library. */
export function restoreGoMod(base: string | undefined, change: string): string | undefined {
  if (base === undefined) return undefined;
  const directives = (text: string): string[] =>
    (text.match(/^[ \t]*(module|ignore|replace|godebug)\b\s*(\([^)]*\)|.*)/gm) ?? []).filter(
      (directive) => !/^\s*replace/.test(directive) || /=>\s*"?[./]/.test(directive),
    );
  return restoreParts(base, change, directives, (rest, parts) => `${[...parts, rest].join("\n")}\n`);
}

export function restorePom(base: string | undefined, change: string): string | undefined {
  if (base === undefined) return undefined;
  const settings = (text: string): string[] =>
    text.match(/<(build|profiles|modules|packaging|properties)>[^]*?<\/\1>/g) ?? [];
  const versions = new Map([...change.matchAll(POM_VERSION)].map(([element, name]) => [name, element]));
  const bumped = base.replace(POM_VERSION, (element, name: string) => versions.get(name) ?? element);
  return restoreParts(bumped, change, settings, (rest, parts) =>
    rest.replace("</project>", () => `${parts.join("\n")}\n</project>`),
  );
}

const POM_VERSION = /<([\w.-]+[.-]version)>[^<]*<\/\1>/g;

export function restoreGradle(base: string | undefined, change: string): string | undefined {
  if (base === undefined) return undefined;
  const split = (text: string): [string[], string[]] => {
    const lines = text.split(/\r?\n/);
    const kept = (line: string): boolean =>
      GRADLE_DEPENDENCY.test(line) || /^version\s*=?\s*["'][^"'$]*["']\s*$/.test(line);
    return [lines.filter((line) => GRADLE_DEPENDENCY.test(line)), lines.filter((line) => line.trim() && !kept(line))];
  };
  const [[oldDependencies, oldRest], [newDependencies, newRest]] = [split(base), split(change)];
  if (String(oldRest) === String(newRest)) return change;
  const added = newDependencies.filter((line) => !oldDependencies.includes(line));
  return added.length > 0 ? `${base}\ndependencies {\n${added.join("\n")}\n}\n` : base;
}

const COMPILED = /\.(c|cc|cpp|cxx|h|hh|hpp|s|S|m|f90|o|obj)$/;

/**
 * Any line of a Makefile can switch a check off (`SHELL = true`, `.IGNORE:`), so the change keeps only what names
 * the source files that it adds or removes: in a list, among prerequisites, or as a rule of their own.
 */
export function restoreMakefile(base: string | undefined, change: string, sources: string[]): string | undefined {
  if (base === undefined) return undefined;
  const stems = new Set(sources.filter((path) => COMPILED.test(path)).map((path) => posix.parse(path).name));
  const isMoved = (word: string): boolean =>
    /^[\w./$(){}-]+$/.test(word) && COMPILED.test(word) && stems.has(posix.parse(word).name);
  const shapeOf = (text: string): string =>
    text
      .replace(/\\\r?\n/g, " ")
      .split(/[^\S\n]+|(?=\)\s*$)/m)
      .filter((word) => word && !isMoved(word))
      .join(" ");
  const linesOf = (text: string): string[] => text.split(/(?<!\\\r?)\n/).filter((line) => !isMoved(line.trim()));
  const ownRule = /^([^\s:=]+) *:(?!=).*(\r?\n\t.*)*\r?\n?/gm;
  const withoutRules = (text: string): string =>
    text.replace(ownRule, (rule, target: string) => (isMoved(target) ? "" : rule));
  const outline = (text: string): string =>
    linesOf(withoutRules(text))
      .filter((line) => !/^\s*(#|$)/.test(line))
      .map(shapeOf)
      .join("\n");
  if (outline(base) === outline(change)) return change;

  const edited = new Map(linesOf(change).map((line) => [shapeOf(line), line]));
  const rules = [...change.matchAll(ownRule)].filter(([, target = ""]) => isMoved(target)).map(([rule]) => rule);
  if (stems.size === 0) return base;
  return [...linesOf(withoutRules(base)).map((line) => edited.get(shapeOf(line)) ?? line), ...rules].join("\n");
}

/** pytest runs a module's `__test__` strings as doctests, so the base's examples need not go back where they were. */
export function restoreDoctests(base = "", change: string): string {
  const docstrings = base.match(/\b[rRuU]?("""|''')[^]*?\1|("""|''')[^]*?\2/g) ?? [];
  const lost = docstrings.filter((text) => text.includes(">>>") && !change.includes(text));
  if (lost.length === 0) return change;
  return `${change}\n\n__test__ = {\n${lost.map((text, index) => `    "base_${index}": ${text},\n`).join("")}}\n`;
}

function restoreParts(
  base: string,
  change: string,
  partsOf: (text: string) => string[],
  join: (rest: string, parts: string[]) => string,
): string {
  const [before, after] = [partsOf(base), partsOf(change)];
  const plain = (parts: string[]): string => parts.map((part) => part.trim()).join("\n");
  if (plain(before) === plain(after)) return change;
  return join(
    after.reduce((text, part) => text.replace(part, ""), change),
    before,
  );
}
