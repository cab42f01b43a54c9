import { GRADLE_DEPENDENCY } from "../../checks/setup/dependencies.ts";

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
