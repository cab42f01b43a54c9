import { appendFileSync, rmSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import sqlite, { type Database } from "node-sqlite3-wasm";
import { SetupError, messageOf } from "../../../errors.ts";
import { migrateFromV1 } from "../../../run/transcript-v1.ts";
import { tryLock } from "./lock.ts";

const VERSION = 2;
const LOCK_TIMEOUT_MS = 20_000;

const OWNED = "conversation TEXT NOT NULL REFERENCES conversations ON DELETE CASCADE";
const SCHEMA = `
  CREATE TABLE conversations (
    id TEXT PRIMARY KEY, root TEXT NOT NULL, place TEXT NOT NULL, title TEXT NOT NULL,
    turns INTEGER NOT NULL, updatedAt TEXT NOT NULL, state TEXT NOT NULL
  );
  CREATE TABLE messages (${OWNED}, position INTEGER NOT NULL, json TEXT NOT NULL, PRIMARY KEY (conversation, position));
  CREATE TABLE events (${OWNED}, id INTEGER NOT NULL, json TEXT NOT NULL, PRIMARY KEY (conversation, id));
  CREATE TABLE blobs (${OWNED}, id TEXT NOT NULL, bytes BLOB NOT NULL, PRIMARY KEY (conversation, id));
  PRAGMA user_version = ${VERSION};`;

/**
 * This build of SQLite takes its own lock for another's, and so never rolls back a killed writer's journal. It does
 * recover a write-ahead log, which it offers in exclusive mode only: hence one short connection for each transaction.
 */
const SETTINGS = `
  PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;
  PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON;`;

/** Runs one transaction, while no other process has the file open. */
export async function transact<T>(file: string, work: (db: Database) => T): Promise<T> {
  const release = await lock(file);
  let db: Database | undefined;
  try {
    // The library's own lock, which only a killed process can have left.
    rmSync(`${file}.lock`, { recursive: true, force: true });
    appendFileSync(file, "", { mode: 0o600 });
    db = new sqlite.Database(file);
    db.exec(`${SETTINGS} BEGIN`);
    requireFormat(db, file);
    const result = work(db);
    db.exec("COMMIT");
    return result;
  } catch (error) {
    if (!(error instanceof sqlite.SQLite3Error)) throw error;
    throw new SetupError(`Cannot use ${file}: ${messageOf(error)}. If it is damaged, move it away to start afresh.`);
  } finally {
    db?.close();
    release();
  }
}

async function lock(file: string): Promise<() => void> {
  const deadline = Date.now() + LOCK_TIMEOUT_MS;
  for (;;) {
    const attempt = tryLock(`${file}.holder`);
    if ("release" in attempt) return attempt.release;
    if (Date.now() > deadline)
      throw new SetupError(`Process ${attempt.holder} holds ${file}. Let it go on, or end it.`);
    await sleep(2 + 10 * Math.random());
  }
}

function requireFormat(db: Database, file: string): void {
  const version = Number(db.get("PRAGMA user_version")?.user_version);
  if (version === 0) db.exec(SCHEMA);
  else if (version === 1) upgradeFromV1(db);
  else if (version !== VERSION) {
    throw new SetupError(`${file} has format ${version}, and this errand reads format ${VERSION}. Upgrade errand.`);
  }
}

/** Format 1 differs only in its events, which have the shapes of transcript format 1. */
function upgradeFromV1(db: Database): void {
  for (const { rowid, json } of db.all("SELECT rowid, json FROM events")) {
    const event = JSON.stringify(migrateFromV1(JSON.parse(json as string)));
    if (event !== json) db.run("UPDATE events SET json = ? WHERE rowid = ?", [event, rowid as number]);
  }
  db.exec(`PRAGMA user_version = ${VERSION}`);
}
