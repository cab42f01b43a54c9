import { expect, test } from "vitest";
import { judgeTool } from "../../src/policy/commands.ts";
import { parsePolicy } from "../../src/policy/parse.ts";

const tools = {
  fetch_url: "deny",
  "mcp__tracker__*": "ask",
  "mcp__*__{delete,drop}*": "deny",
  mcp__tracker__list: "allow",
};
const policy = parsePolicy(JSON.stringify({ tools }), "errand.yml");

test.each([
  ["bash", "allow"],
  ["fetch_url", "deny"],
  ["mcp__docs__search", "allow"],
  ["mcp__tracker__list", "ask"],
  ["mcp__tracker__delete_issue", "deny"],
])("%s gets %s, the strictest of its matches", (name, decision) => {
  expect(judgeTool(policy, name).decision).toBe(decision);
});

test("the fix names every entry that is in the way", () => {
  expect(judgeTool(policy, "mcp__tracker__drop").mend).toBe(
    'tools: { "mcp__tracker__*": allow, "mcp__*__{delete,drop}*": allow }',
  );
});
