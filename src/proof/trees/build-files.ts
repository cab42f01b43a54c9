import { GRADLE_DEPENDENCY, POM_VERSION, withoutXmlComments } from "../../checks/setup/dependencies.ts";

/* Build files that errand cannot parse in full. Each function gives the change's file with the base's checks. */

/** The second group steers nothing. It is matched so that the `<properties>` inside it are passed over. */
const SETTING = /<(build|profiles|modules|packaging|properties)>[^]*?<\/\1>|<(developers|contributors)>[^]*?<\/\2>/g;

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

interface Pom {
  /** The elements that steer the build, `<properties>` aside. */
  settings: string[];
  /** The properties that name a version, by their names. */
  versions: Map<string, string>;
  otherProperties: string;
  rest: string;
}

/** The change's pom.xml with the base's build settings. It keeps its dependencies and their versions. */
export function restorePom(base: string | undefined, change: string): string | undefined {
  if (base === undefined) return undefined;
  const [before, after] = [readPom(base), readPom(change)];
  const steering = ({ settings, otherProperties }: Pom): string =>
    [...settings, otherProperties].join("").replace(/\s+/g, " ").replaceAll("> <", "><").trim();
  if (steering(before) === steering(after)) return change;
  const versions = new Map([...before.versions, ...after.versions]).values();
  const properties = ["<properties>", before.otherProperties, ...versions, "</properties>"];
  return after.rest.replace("</project>", (end) => [...before.settings, ...properties, end].join("\n"));
}

function readPom(text: string): Pom {
  const pom: Pom = { settings: [], versions: new Map(), otherProperties: "", rest: "" };
  pom.rest = withoutXmlComments(text).replace(SETTING, (element, name?: string) => {
    if (name === undefined) return element;
    if (name !== "properties") pom.settings.push(element);
    else {
      const inside = element.slice("<properties>".length, -"</properties>".length);
      for (const [version, property = ""] of inside.matchAll(POM_VERSION)) pom.versions.set(property, version);
      pom.otherProperties += inside.replace(POM_VERSION, "");
    }
    return "";
  });
  return pom;
}
