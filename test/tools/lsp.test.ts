import { expect, test } from "vitest";
import { openToolbox } from "./support.ts";

/** A server that only publishes, as gopls and clangd do: each line that says BAD is an error. Real ones are in test/e2e. */
const PUBLISHER = String.raw`
let pending = "";
const send = (message) => {
  const body = JSON.stringify({ jsonrpc: "2.0", ...message });
  process.stdout.write("Content-Length: " + body.length + "\r\n\r\n" + body);
};
process.stdin.on("data", (chunk) => {
  pending += chunk;
  for (let header; (header = /^Content-Length: (\d+)\r\n\r\n/.exec(pending)); ) {
    const end = header[0].length + Number(header[1]);
    if (pending.length < end) return;
    const { id, method, params } = JSON.parse(pending.slice(header[0].length, end));
    pending = pending.slice(end);
    if (method === "initialize") send({ id, result: { capabilities: {} } });
    if (method !== "textDocument/didOpen") continue;
    const { uri, version, text } = params.textDocument;
    const diagnostics = text.split("\n").flatMap((message, line) => message.includes("BAD") ? [{ message, range: { start: { line } } }] : []);
    send({ method: "textDocument/publishDiagnostics", params: { uri, version, diagnostics } });
  }
});`;

test("an edit reports the errors that it brought in, and not those that were there", async () => {
  const files = { "server.cjs": PUBLISHER, "a.toy": "fine\nBAD old\n" };
  const { text } = await openToolbox(files, { policy: { lsp: { "**/*.toy": ["node", "server.cjs"] } } });
  expect(await text("edit_file", { path: "a.toy", old_str: "fine", new_str: "fine\nBAD new" })).toBe(
    "Edited line 1.\n1:fine\n2:BAD new\n3:BAD old\nNew errors:\nline 2: BAD new",
  );
  expect(await text("write_file", { path: "a.txt", content: "BAD" })).toBe("Created a.txt.");
  expect(await text("lsp", { action: "symbols", path: "a.txt" })).toContain("No language server covers a.txt");
});

test("a server that cannot start is reported once, and edits go on", async () => {
  const { text, events } = await openToolbox({}, { policy: { lsp: { "*.toy": ["no-such-server"] } } });
  expect(await text("write_file", { path: "src/a.toy", content: "a" })).toBe("Created src/a.toy.");
  expect(await text("lsp", { action: "symbols", path: "src/a.toy" })).toContain("is left out");
  expect(events).toEqual([{ type: "notice", text: expect.stringContaining("no-such-server") }]);
});
