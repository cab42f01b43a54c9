import { expect, test } from "vitest";
import { answer } from "../support/model-server.ts";
import { ask, scripted } from "./client.ts";

const LS = '{"name": "bash", "arguments": {"command": "ls"}}';
const fenced = (text) => `\`\`\`json\n${text}\n\`\`\``;

async function replyOf(text, more) {
  const { model } = await scripted("compatible/small", [answer(text)]);
  return ask(model, more);
}

test.each([
  [`<tool_call>\n${LS}\n</tool_call>`, 1, ""],
  [`Let me look.\n<tool_call>${LS}</tool_call>\n<tool_call>${LS}</tool_call>`, 2, "Let me look."],
  [`<tool_call>[${LS}, ${LS}]</tool_call>`, 2, ""],
  [`<tool_call>${LS}`, 1, ""],
  [`[TOOL_CALLS][${LS}]`, 1, ""],
  [`<tools>[${LS}]</tools>`, 1, ""],
  [LS, 1, ""],
  [fenced(LS), 1, ""],
  ['{"type": "function", "name": "bash", "parameters": {"command": "ls"}}', 1, ""],
  ["<tool_call>\n<function=bash>\n<parameter=command>\nls\n</parameter>\n</function>\n</tool_call>", 1, ""],
  ['<function=bash>{"command": "ls"}</function>', 1, ""],
  [`<think>Perhaps <tool_call>{}</tool_call></think>\n${LS}`, 1, ""],
])("fixes %j", async (written, count, text) => {
  const { message, broken } = await replyOf(written);
  expect(message.calls).toMatchObject(Array(count).fill({ name: "bash", args: { command: "ls" } }));
  expect({ text: message.text, broken }).toEqual({ text, broken: [] });
});

test.each([
  `<tool_call>${LS.slice(0, -2)}</tool_call>`,
  `<tool_call>${LS}</tool_call>\nThe output was README.md.`,
  `You could run this:\n${fenced(LS)}`,
  `First I list the files:\n${fenced(LS)}\nThat should be all.`,
  LS.slice(0, -5),
])("explains %j, and does not run it", async (written) => {
  const { message, broken } = await replyOf(written);
  expect(message.calls).toEqual([]);
  expect(broken).toEqual([{ name: "bash", problem: expect.stringContaining("written as text") }]);
});

test.each([
  `The parser now reads \`<tool_call>${LS}</tool_call>\``,
  `It reads this form:\n${fenced(`<tool_call>${LS}</tool_call>`)}\nAll tests pass.`,
  '{"name": "left-pad", "version": "1.0.0"}',
  '{"name": "deploy", "arguments": {}}',
  "Handle a stray <tool_call> tag",
])("leaves the answer %j alone", async (written) => {
  expect(await replyOf(written)).toMatchObject({ message: { text: written, calls: [] }, broken: [] });
});

test("finds no calls when no tools were offered", async () => {
  expect((await replyOf(LS, { tools: [] })).message).toMatchObject({ text: LS, calls: [] });
});

test("keeps reasoning that the server left in the text out of the answer", async () => {
  expect((await replyOf("<think>\nEasy.\n</think>\n\nFix the sum")).message.text).toBe("Fix the sum");
});

test("takes a copy of the stand-in for an empty turn as empty", async () => {
  expect((await replyOf("(empty)")).message.text).toBe("");
});
