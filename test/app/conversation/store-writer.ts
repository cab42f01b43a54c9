// Saves ever more steps of one conversation, and prints the number of each once it is saved.
import { writeSync } from "node:fs";
import { Store } from "../../../src/app/conversation/store/store.ts";
import { createRedactor } from "../../../src/secrets/redactor.ts";

const [store, redactor] = [new Store(), createRedactor([])];
const listing = { id: process.argv[2], root: "/", place: "chat", title: "" };
const messages = [];
for (let step = 1; ; step++) {
  messages.push({ role: "user", text: `${step} `.repeat(20_000) });
  const progress = { memory: { context: 0, messages }, files: { entries: [], blobs: new Map() }, turns: step };
  await store.save(listing, progress, [{ id: step, event: { type: "text", delta: "x" } }], redactor);
  writeSync(1, `${step}\n`);
  await new Promise((resolve) => setTimeout(resolve, 2));
}
