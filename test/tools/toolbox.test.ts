import { countTokens } from "gpt-tokenizer/encoding/o200k_base";
import { afterEach, describe, expect, test, vi } from "vitest";
import { lacks } from "../support/needs.ts";
import { openToolbox } from "./support.ts";

afterEach(() => vi.useRealTimers());

test("offers six tools by default, in at most 500 tokens", async () => {
  const { toolbox, names } = await openToolbox({}, { subagent: async () => "" });
  expect(names).toEqual(["bash", "read_file", "write_file", "edit_file", "todo_write", "subagent"]);
  const sent = toolbox.definitions.map((definition) => ({ type: "function", function: definition }));
  expect(countTokens(JSON.stringify(sent))).toBeLessThanOrEqual(500);
});

test("leaves out a denied tool, and refuses a call to it under any name", async () => {
  const { names, call } = await openToolbox({}, { policy: { tools: { write_file: "deny" } } });
  expect(names).toEqual(["bash", "read_file", "edit_file", "todo_write"]);
  expect(await call("Write", { path: "a", content: "" })).toMatchObject({
    refused: true,
    text: expect.stringContaining("write_file"),
  });
});

test("labels a call in one line, and runs only reading calls side by side", async () => {
  const { toolbox } = await openToolbox({}, { subagent: async () => "" });
  expect(toolbox.label({ name: "bash", args: { command: "cat <<EOF\nx\nEOF" } })).toBe("$ cat <<EOF …");
  expect(toolbox.label({ name: "bash", args: {} })).toBe("bash");
  expect(toolbox.definitions.filter(({ name }) => toolbox.concurrent({ name })).map(({ name }) => name)).toEqual([
    "read_file",
    "subagent",
  ]);
});

describe("bash", () => {
  test("gives the output, and the exit code only when it is not 0", async () => {
    const { call } = await openToolbox();
    expect(await call("bash", { command: "echo hi" })).toEqual({ text: "hi", isError: false });
    expect(await call("bash", { command: "true" })).toEqual({ text: "[no output]", isError: false });
    expect(await call("bash", { command: "echo no >&2; exit 3" })).toEqual({
      text: "no\n[exit code 3]",
      isError: true,
    });
  });

  test("saves cut output where a command can search it", async () => {
    const { text } = await openToolbox();
    const [, saved] = /\[full output: (.+)\]/.exec(await text("bash", { command: "seq 20000" }));
    expect(await text("bash", { command: `sed -n 12345p ${saved}` })).toBe("12345");
  });

  test("caps a timeout at the policy's, and gives the output so far", async () => {
    const { text } = await openToolbox({}, { policy: { limits: { command_timeout: "1s" } } });
    expect(await text("bash", { command: "echo begun; sleep 100", timeout: 600 })).toMatch(
      /^begun\n.*timed out after 1 s, the most allowed/s,
    );
  });

  test("says each minute that a command still runs", async () => {
    const { call, events, stop } = await openToolbox();
    vi.useFakeTimers({ toFake: ["setInterval", "clearInterval"] });
    const result = call("bash", { command: "sleep 100" });
    await vi.advanceTimersByTimeAsync(0);
    await vi.advanceTimersByTimeAsync(120_000);
    stop.abort();
    expect((await result).isError).toBe(true);
    expect(events).toEqual([60, 120].map((seconds) => ({ type: "still_running", label: "sleep 100", seconds })));
  });

  test("runs no part of a refused line, and runs one that somebody approves", async () => {
    const approve = async ({ subject }) => (subject.includes("yes") ? "allow" : "deny");
    const { call, text, events } = await openToolbox({}, { policy: { commands: { ask: ["mkdir"] } }, approve });
    expect(await call("bash", { command: "touch first; mkdir no" })).toMatchObject({ refused: true, isError: true });
    await call("bash", { command: "mkdir yes" });
    expect(await text("bash", { command: "ls" })).toBe("README.md\nyes");
    expect(events).toMatchObject([{ type: "refusal", refusal: { decision: "ask", subject: "touch first; mkdir no" } }]);
  });

  test.skipIf(lacks("sandbox", "curl"))("reports a refused host with the line that would allow it", async () => {
    const { text, events } = await openToolbox({}, { policy: { network: { allow: ["allowed.invalid"] } } });
    expect(await text("bash", { command: "curl -s http://other.invalid/" })).toContain('allow: ["other.invalid"]');
    expect(events).toMatchObject([{ type: "refusal", refusal: { kind: "host", subject: "other.invalid" } }]);
  });
});

describe("a small model's slip", () => {
  test("is fixed when it can only mean one thing", async () => {
    const { text, events } = await openToolbox({ "a.txt": "1\n2\n3\n" });
    expect(
      await text("functions.Shell", { cmd: "echo hi", timeout: "5", background: "false", description: "Greet" }),
    ).toBe("hi");
    expect(await text("readFile", { file_path: "a.txt", offset: "3", limit: null })).toBe("3\n[lines 3-3 of 3]");
    expect(await text("edit_fil", { arguments: '{"path":"a.txt","oldString":2,"new_text":"two"}' })).toBe(
      "Edited line 2.\n1:1\n2:two\n3:3",
    );
    await text("TodoWrite", { todos: '["Read", {"content": "Fix", "status": "completed"}]' });
    expect(events).toEqual([
      {
        type: "plan",
        items: [
          { text: "Read", done: false },
          { text: "Fix", done: true },
        ],
      },
    ]);
  });

  test("is explained otherwise, and nothing runs", async () => {
    const { text } = await openToolbox();
    expect(await text("grep", {})).toBe(
      "There is no tool grep. Use: bash, read_file, write_file, edit_file, todo_write.",
    );
    expect(await text("bash", { command: "touch x", cwd: "src" })).toBe(
      "Not run: there is no argument cwd. Usage: bash(command, timeout?, background?)",
    );
    expect(await text("edit_file", { path: "README.md", old_str: "Sample" })).toContain("new_str is missing");
    expect(await text("write_file", { path: "x", content: { a: 1 } })).toContain(
      'content must be of type string, not {"a":1}',
    );
    expect(await text("bash", { command: "ls" })).toBe("README.md");
  });
});

describe("submit_result", () => {
  test("accepts only what fits the schema", async () => {
    const outputSchema = {
      type: "object",
      properties: { level: { enum: ["low", "high"] }, count: { type: "integer" } },
      required: ["level"],
    };
    const { text, events } = await openToolbox({}, { outputSchema });
    expect(await text("submit_result", { level: "mid" })).toMatch(/^Not accepted: \/level .*\["low","high"\]/);
    expect(await text("submit_result", { level: "low", count: "2" })).toBe("Accepted.");
    expect(events).toEqual([{ type: "submitted", value: { level: "low", count: 2 } }]);
  });

  test("carries a result that is not an object inside one", async () => {
    const outputSchema = {
      $schema: "http://json-schema.org/draft-07/schema#",
      type: "array",
      items: { $ref: "#/definitions/day" },
      definitions: { day: { type: "string", format: "date" } },
    };
    const { call, events, toolbox } = await openToolbox({}, { outputSchema });
    expect(toolbox.definitions.at(-1).parameters.properties.result.items.$ref).toBe(
      "#/properties/result/definitions/day",
    );
    expect((await call("submit_result", { result: ["soon"] })).isError).toBe(true);
    await call("submit_result", { result: ["2027-01-31"] });
    expect(events).toEqual([{ type: "submitted", value: ["2027-01-31"] }]);
  });

  test("names the input when the schema is wrong", async () => {
    await expect(openToolbox({}, { outputSchema: { type: "strng" } })).rejects.toThrow(
      /output_schema input is not a valid/,
    );
  });
});
