import { existsSync, mkdirSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Database } from "node-sqlite3-wasm";
import type { ConversationState } from "../../../agent/types.ts";
import { messageOf, RequestError, SetupError } from "../../../errors.ts";
import type { Message } from "../../../models/types.ts";
import { masked } from "../../../run/mask.ts";
import { removeFolder } from "../../../sandbox/removal.ts";
import type { Redactor } from "../../../secrets/redactor.ts";
import { userStateFolder } from "../../../state-file.ts";
import type { ConversationEvent, Listing, NumberedEvent, PendingFiles, SavedState } from "../types.ts";
import { transact } from "./database.ts";
import { tryLock } from "./lock.ts";

const LISTING = "SELECT id, root, place, title, turns, updatedAt FROM conversations";

/** The `state` column: a conversation's progress without the parts that have tables of their own. */
interface State extends Pick<SavedState, "spent" | "inTurn" | "scratch"> {
  memory?: Omit<ConversationState, "messages" | "system">;
  entries: PendingFiles["entries"];
}

export interface Saved {
  listing: Listing;
  progress: SavedState;
  lastEventId: number;
}

/** The user's saved conversations. Any number of processes may use it at once. */
export class Store {
  readonly #folder: string;
  readonly #file: string;

  constructor(env: NodeJS.ProcessEnv = process.env) {
    this.#folder = userStateFolder(env);
    this.#file = join(this.#folder, "conversations.db");
    try {
      mkdirSync(this.#folder, { recursive: true, mode: 0o700 });
    } catch (error) {
      throw new SetupError(`Conversations cannot be saved: ${messageOf(error)}. Set XDG_STATE_HOME to another folder.`);
    }
  }

  /** The latest first. */
  list(): Promise<Listing[]> {
    return transact(this.#file, (db) => db.all(`${LISTING} ORDER BY updatedAt DESC`) as unknown as Listing[]);
  }

  /** By its id, or by enough of the id's beginning. */
  async find(prefix: string): Promise<Listing> {
    const [found, other] = (await this.list()).filter(({ id }) => prefix && id.startsWith(prefix.toLowerCase()));
    if (!found) throw unknown(prefix);
    if (other) throw new RequestError("invalid", `Several conversations begin with "${prefix}". Give more of the id.`);
    return found;
  }

  /** Makes this process the conversation's only writer, until the returned function is called. */
  claim(id: string): () => void {
    if (!/^[\da-f]{12}$/.test(id)) throw unknown(id);
    const attempt = tryLock(join(this.#folder, `${id}.holder`));
    if ("release" in attempt) return attempt.release;
    throw new RequestError("conflict", `Conversation ${id} is open in process ${attempt.holder}. End it there first.`);
  }

  /** Removes the temporary folder that a killed process left. The conversation must be claimed first. */
  async removeScratch(id: string): Promise<void> {
    const scratch = await transact(this.#file, (db) => stateOf(db, id)?.scratch);
    if (!scratch || !/\/errand-\w{6}$/.test(scratch) || !existsSync(scratch)) return;
    await removeFolder(scratch, true);
  }

  load(id: string): Promise<Saved> {
    return transact(this.#file, (db) => {
      const listing = db.get(`${LISTING} WHERE id = ?`, id) as unknown as Listing | null;
      const state = stateOf(db, id);
      if (!listing || !state) throw unknown(id);
      const messages = db
        .all("SELECT json FROM messages WHERE conversation = ? ORDER BY position", id)
        .map(({ json }) => JSON.parse(json as string) as Message);
      const blobs = db
        .all("SELECT id, bytes FROM blobs WHERE conversation = ?", id)
        .map((row) => [row.id as string, row.bytes as Uint8Array] as const);
      const { entries, spent, inTurn } = state;
      // With no system prompt, the run writes one from the policy and the files as they are now.
      const memory = state.memory && { ...state.memory, system: "", messages };
      return {
        listing,
        progress: { memory, files: { entries, blobs: new Map(blobs) }, spent, inTurn, turns: listing.turns },
        lastEventId: Number(db.get("SELECT max(id) AS last FROM events WHERE conversation = ?", id)?.last),
      };
    });
  }

  /** One transaction, which writes only the messages, files and events that are new. */
  save(listing: Listing, progress: SavedState, events: NumberedEvent[], redactor: Redactor): Promise<void> {
    const { id, root, place, title } = listing;
    const { memory, files, spent, inTurn, scratch, turns } = progress;
    const { messages = [], system: _, ...rest } = memory ?? {};
    const state = { memory: memory && masked(rest, redactor), entries: files.entries, spent, inTurn, scratch };
    return transact(this.#file, (db) => {
      if (stateOf(db, id)?.memory?.context !== memory?.context)
        db.run("DELETE FROM messages WHERE conversation = ?", id);
      db.run(
        `INSERT INTO conversations VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7)
         ON CONFLICT DO UPDATE SET root = ?2, title = ?4, turns = ?5, updatedAt = ?6, state = ?7`,
        [id, root, place, title, turns, new Date().toISOString(), JSON.stringify(state)],
      );
      addMessages(db, id, messages, redactor);
      keepBlobs(db, id, files.blobs);
      for (const { id: number, event } of events) {
        db.run("INSERT OR IGNORE INTO events VALUES (?, ?, ?)", [id, number, JSON.stringify(event)]);
      }
    });
  }

  eventsAfter(id: string, after: number, limit = -1): Promise<NumberedEvent[]> {
    return transact(this.#file, (db) =>
      db
        .all("SELECT id, json FROM events WHERE conversation = ? AND id > ? ORDER BY id LIMIT ?", [id, after, limit])
        .map((row) => ({ id: Number(row.id), event: JSON.parse(row.json as string) as ConversationEvent })),
    );
  }

  /** Keeps a patch that could not be merged, for as long as its conversation. Returns the file's path. */
  keepPatch(id: string, patch: Uint8Array): string {
    const file = join(this.#folder, `${id}-${Date.now()}.patch`);
    writeFileSync(file, patch, { mode: 0o600 });
    return file;
  }

  async remove(id: string): Promise<void> {
    const release = this.claim(id);
    try {
      await this.removeScratch(id);
      await transact(this.#file, (db) => db.run("DELETE FROM conversations WHERE id = ?", id));
      for (const name of readdirSync(this.#folder)) if (name.startsWith(`${id}-`)) rmSync(join(this.#folder, name));
    } finally {
      release();
    }
  }
}

function unknown(id: string): RequestError {
  return new RequestError("unknown", `There is no conversation "${id.slice(0, 40)}". "errand sessions" lists them.`);
}

function stateOf(db: Database, id: string): State | undefined {
  const row = db.get("SELECT state FROM conversations WHERE id = ?", id);
  return row ? (JSON.parse(row.state as string) as State) : undefined;
}

function addMessages(db: Database, id: string, messages: readonly Message[], redactor: Redactor): void {
  const count = Number(db.get("SELECT max(position) + 1 AS count FROM messages WHERE conversation = ?", id)?.count);
  for (const [offset, message] of messages.slice(count).entries()) {
    // A model's reasoning cannot be masked, and a later process could not send it back.
    const words = masked({ ...message, native: undefined, images: undefined }, redactor);
    const json = JSON.stringify({ ...words, images: "images" in message ? message.images : undefined });
    db.run("INSERT INTO messages VALUES (?, ?, ?)", [id, count + offset, json]);
  }
}

function keepBlobs(db: Database, id: string, blobs: PendingFiles["blobs"]): void {
  const kept = new Set(db.all("SELECT id FROM blobs WHERE conversation = ?", id).map((row) => row.id as string));
  for (const [blob, bytes] of blobs)
    if (!kept.delete(blob)) db.run("INSERT INTO blobs VALUES (?, ?, ?)", [id, blob, bytes]);
  for (const blob of kept) db.run("DELETE FROM blobs WHERE conversation = ? AND id = ?", [id, blob]);
}
