import { existsSync, readFileSync, readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { ROOT } from "./support/needs.ts";

const docs = readdirSync(join(ROOT, "docs")).filter((name) => name.endsWith(".md"));
const PAGES = ["README.md", "CHANGELOG.md", ...docs.map((name) => `docs/${name}`)];

/** A page without its code blocks, whose paths are those of example projects. */
const proseOf = (page) => readFileSync(join(ROOT, page), "utf8").replace(/^```[^]*?^```$/gm, "");
const found = (page, pattern) => Array.from(proseOf(page).matchAll(pattern), ([, text]) => text);

test("every path under src/ that the manual names exists", () => {
  const named = PAGES.flatMap((page) => found(page, /`(src\/[^`]*)`/g).map((path) => ({ page, path })));
  expect(named).not.toEqual([]);
  expect(named.filter(({ path }) => !existsSync(join(ROOT, path)))).toEqual([]);
});

test("every link within the manual leads to a file, and to a heading if it names one", () => {
  const anchorOf = (heading) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-");
  const isBroken = ({ page, link }) => {
    const [path, anchor] = link.split("#");
    const target = path ? join(dirname(page), path) : page;
    if (!existsSync(join(ROOT, target))) return true;
    return (
      anchor !== undefined &&
      !found(target, /^#+ (.*)/gm)
        .map(anchorOf)
        .includes(anchor)
    );
  };
  const links = PAGES.flatMap((page) => found(page, /\]\((?!https?:)([^)]+)\)/g).map((link) => ({ page, link })));
  expect(links).not.toEqual([]);
  expect(links.filter(isBroken)).toEqual([]);
});
