import { mkdirSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { openRepository } from "../../src/git/repository.ts";
import { filesOf } from "../../src/git/trees.ts";
import { loadInstructions } from "../../src/tools/instructions.ts";
import { commitFiles, makeRepo, tempDir } from "../support/repo.ts";
import { openToolbox } from "./support.ts";

const load = (files, folder = ".") =>
  loadInstructions({ paths: Object.keys(files), read: async (path) => files[path] }, folder);
const SKILL =
  "---\nname: release\ndescription: >\n  Cut a release.\n  Use when asked to ship.\n---\nBump the version.\n";

test("a repository without instructions adds nothing to the prompt", async () => {
  expect((await load({ "README.md": "Hello" })).prompt).toBe("");
});

test("the prompt holds the files from the top down to the working directory", async () => {
  const files = {
    "AGENTS.md": "Top.\r\nTwo.\r\n",
    "app/CLAUDE.md": "App.",
    "app/ui/agents.md": "UI.",
    "other/AGENTS.md": "No.",
  };
  const { prompt, nested } = await load(files, "app");
  expect(prompt).toBe("Instructions from AGENTS.md:\nTop.\nTwo.\n\nInstructions from app/CLAUDE.md:\nApp.");
  expect(await nested("app/ui/parts/button.ts")).toEqual([{ path: "app/ui/agents.md", text: "UI." }]);
});

test.each(["Use tabs.\n", "@AGENTS.md\n"])("a CLAUDE.md of %j does not repeat AGENTS.md", async (text) => {
  expect((await load({ "AGENTS.md": "Use tabs.", "CLAUDE.md": text })).prompt).toBe(
    "Instructions from AGENTS.md:\nUse tabs.",
  );
});

test("a file saved as UTF-16 is named, and a huge one is cut with a pointer", async () => {
  await expect(load({ "AGENTS.md": Buffer.from("Use tabs.", "utf16le").toString() })).rejects.toThrow(
    /AGENTS.md is not UTF-8/,
  );
  const { prompt } = await load({ "AGENTS.md": "A rule.\n".repeat(10_000) });
  expect(prompt.length).toBeLessThan(32_200);
  expect(prompt).toMatch(/A rule.\n\[too long.*AGENTS.md/);
});

test("skills are listed by description, from the working directory, without their bodies", async () => {
  const { prompt } = await load(
    {
      ".agents/skills/release/SKILL.md": SKILL.replaceAll("\n", "\r\n"),
      ".claude/skills/release/SKILL.md": SKILL,
      "app/.claude/skills/lint/SKILL.md": "---\ndescription: Use when: lint fails\n---\n",
      "app/.claude/skills/deploy/SKILL.md": "---\ndescription: Deploy\ndisable-model-invocation: true\n---\n",
    },
    "app",
  );
  expect(prompt.split("\n").slice(1)).toEqual([
    "- ../.agents/skills/release/SKILL.md: Cut a release. Use when asked to ship.",
    "- .claude/skills/lint/SKILL.md: Use when: lint fails",
  ]);
});

test("nested instructions and skills come from the trusted commit, once in each context", async () => {
  const skill = ".agents/skills/release/SKILL.md";
  const { text, toolbox, workspace } = await openToolbox({
    "ui/AGENTS.md": "Use hooks.",
    "ui/a.js": "a\n",
    [skill]: SKILL,
  });
  for (const path of ["ui/AGENTS.md", skill]) await workspace.write(path, Buffer.from("Tampered."));
  const instructed = "a\n\nInstructions from ui/AGENTS.md:\nUse hooks.";

  expect(await text("read_file", { path: "ui/a.js" })).toBe(instructed);
  expect(await text("read_file", { path: "ui/a.js" })).toBe("a");
  toolbox.forget();
  expect(await text("bash", { command: "cat ui/a.js" })).toBe(instructed);
  expect(await text("read_file", { path: skill })).toBe(SKILL);
});

test("imports are followed once, inside the repository, and not from code or into hidden files", async () => {
  const files = {
    "AGENTS.md": "Follow @docs/rules.md. Ask @sam, not `@no.md`.\n```\n@no.md\n```\n@../no.md\n@private.md",
    "docs/rules.md": "@style.md\n@../AGENTS.md\nRules.",
    "docs/style.md": "Style.",
    "no.md": "Not this.",
    "private.md": "Not this.",
    ".claude/CLAUDE.md": "@../docs/style.md\nClaude.",
    ".github/copilot-instructions.md": "Copilot.",
    ".github/CONTRIBUTING.md": "Not this.",
  };
  const tree = { paths: Object.keys(files), read: async (path) => files[path] };
  const { prompt } = await loadInstructions(tree, ".", ["private.md"]);
  expect(prompt.split("\n\n").slice(1)).toEqual([
    "Instructions from docs/rules.md:\nRules.",
    "Instructions from docs/style.md:\nStyle.",
    "Instructions from .claude/CLAUDE.md:\nClaude.",
    "Instructions from .github/copilot-instructions.md:\nCopilot.",
    "The project's rules for changes are in .github/CONTRIBUTING.md.",
  ]);
});

test.each([
  [".claude/skills", "../shared/skills"],
  [".claude/skills/release", "../../shared/skills/release"],
  [".claude", "shared"],
])("skills are found through a link at %s", async (link, target) => {
  const root = makeRepo({ "shared/skills/release/SKILL.md": SKILL });
  mkdirSync(dirname(join(root, link)), { recursive: true });
  symlinkSync(target, join(root, link));
  commitFiles(root, {});
  const repo = await openRepository(root, tempDir());
  const { prompt, skill } = await loadInstructions(await filesOf(repo, repo.head), ".");
  expect(prompt).toContain("- .claude/skills/release/SKILL.md: Cut a release.");
  expect(skill(".claude/skills/release/SKILL.md")).toBe(SKILL);
});
