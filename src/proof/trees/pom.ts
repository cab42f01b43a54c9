import { POM_VERSION, withoutXmlComments } from "../../checks/setup/dependencies.ts";

/** The second group steers nothing. It is matched so that the `<properties>` inside it are passed over. */
const SETTING = /<(build|profiles|modules|packaging|properties)>[^]*?<\/\1>|<(developers|contributors)>[^]*?<\/\2>/g;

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
