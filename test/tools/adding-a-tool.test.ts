import { cpSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ROOT } from "../support/needs.ts";
import { tempDir, writeFiles } from "../support/repo.ts";
import { openToolbox } from "./support.ts";

test("the tool in docs/adding-a-tool.md works when it is added as the page says", async () => {
  const page = readFileSync(join(ROOT, "docs/adding-a-tool.md"), "utf8");
  const [tool, registration] = [...page.matchAll(/```ts\n(.*?)```/gs)].map(([, code]) => code);
  const copy = tempDir();
  cpSync(join(ROOT, "src"), join(copy, "src"), { recursive: true });
  symlinkSync(join(ROOT, "node_modules"), join(copy, "node_modules"));
  const catalog = readFileSync(join(ROOT, "src/tools/catalog.ts"), "utf8");
  writeFiles(copy, {
    "src/tools/file-history.ts": tool,
    "src/tools/catalog.ts": catalog.replace(/const tools = .*\n/, (line) => line + registration),
  });

  const { createToolbox } = await import(join(copy, "src/tools/toolbox.ts"));
  const { text, toolbox } = await openToolbox({}, { create: createToolbox });
  expect(toolbox.definitions.at(-1)).toMatchObject({ name: "file_history", parameters: { required: ["path"] } });
  expect(await text("file_history", { file: "README.md", count: "1" })).toMatch(/^[\da-f]+ First commit\n$/);
});
