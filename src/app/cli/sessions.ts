import { formatCounted, oneLine, visible } from "../../report/text.ts";
import { EventFormatter, lineText } from "../chat/event-formatter.ts";
import { Store } from "../conversation/store/store.ts";
import { inert, inertJson, painter } from "./terminal/output.ts";

export async function listSessions({ json }: { json?: boolean }): Promise<void> {
  const listings = await new Store().list();
  if (json) return console.log(inertJson(listings));
  if (listings.length === 0) return console.error('No conversation is saved. Start one with "errand chat".');
  const paint = painter(process.stdout);
  for (const { id, title, root, place, turns, updatedAt } of listings) {
    const when = new Date(updatedAt).toLocaleString("sv", { dateStyle: "short", timeStyle: "short" });
    const facts = [when, formatCounted(turns, "turn"), place, visible(root)].join(" · ");
    const first = oneLine(title || "(no message yet)", Math.max(20, (process.stdout.columns || 214) - 14));
    console.log(inert(`${paint("cyan", id)}  ${first}\n${" ".repeat(id.length)}  ${paint("dim", facts)}`));
  }
}

export async function showSession(prefix: string, { json }: { json?: boolean }): Promise<void> {
  const store = new Store();
  const { id } = await store.find(prefix);
  const formatter = new EventFormatter(painter(process.stdout));
  const events = (await store.eventsAfter(id, 0)).map(({ event }) => event);
  const lines = events.flatMap((event) => (json ? inertJson(event) : formatter.format(event).map(lineText)));
  console.log(inert(lines.join("\n").trimStart()));
}

export async function deleteSessions(prefixes: string[]): Promise<void> {
  const store = new Store();
  // All are looked up first, so that a slip in one deletes none.
  for (const { id } of await Promise.all(prefixes.map((prefix) => store.find(prefix)))) {
    await store.remove(id);
    console.log(`Deleted ${id}.`);
  }
}
