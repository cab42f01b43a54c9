import { readFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, expect, test, vi } from "vitest";
import { readInputs } from "../../../src/app/action/inputs.ts";
import { CONCLUSIONS } from "../../../src/report/wording.ts";
import { failsStep } from "../../../src/run/result.ts";
import { ROOT } from "../../support/needs.ts";
import { MANIFEST } from "../../support/runner.ts";

const PAGE = readFileSync(join(ROOT, "docs/action.md"), "utf8");
afterEach(() => vi.unstubAllEnvs());

function tableUnder(heading) {
  const section = PAGE.split(/^## /m).find((part) => part.startsWith(`${heading}\n`));
  const rows = section.split("\n").filter((line) => line.startsWith("| `"));
  return rows.map((row) =>
    row
      .split("|")
      .slice(1, -1)
      .map((cell) => cell.replaceAll("`", "").trim()),
  );
}

test("the page lists the inputs of action.yml with their defaults, and its outputs", () => {
  expect(tableUnder("Inputs").map((row) => row.slice(0, 2))).toEqual(
    Object.entries(MANIFEST.inputs).map(([name, input]) => [name, input.default ?? ""]),
  );
  expect(tableUnder("Outputs").map(([name]) => name)).toEqual(Object.keys(MANIFEST.outputs));
});

test("the page lists every conclusion, and says which fail the step", () => {
  expect(Object.fromEntries(tableUnder("Conclusions").map((row) => [row[0], row[3]]))).toEqual(
    Object.fromEntries(Object.keys(CONCLUSIONS).map((name) => [name, failsStep(name) ? "fails" : "passes"])),
  );
});

test("the code reads every input of action.yml, and gives an empty one the same default", () => {
  for (const name of Object.keys(MANIFEST.inputs)) vi.stubEnv(`INPUT_${name.toUpperCase()}`, "");
  const read = Object.entries(readInputs()).map(([name, value]) => [
    name.replace(/[A-Z]/g, "_$&").toLowerCase(),
    value ?? "",
  ]);
  const declared = Object.entries(MANIFEST.inputs).map(([name, input]) => [name, input.default ?? ""]);
  expect(Object.fromEntries(read)).toEqual({ ...Object.fromEntries(declared), github_token: "" });
});
