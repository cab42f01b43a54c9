import { existsSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Courier, Journal } from "../github/deliver/types.ts";

export type KeptJournal = Pick<Courier, "journal" | "record">;

/** Only the post step of the same build reads it, within the same job, so it carries no version. */
export function keepJournal(stateDir: string, journal: Journal): KeptJournal {
  const file = journalPath(stateDir);
  return {
    journal,
    record(advance) {
      Object.assign(journal, advance);
      try {
        writeFileSync(`${file}.new`, JSON.stringify(journal), { mode: 0o600 });
        renameSync(`${file}.new`, file);
      } catch {
        // A full disk costs the post step its knowledge, and must not cost this step its delivery.
      }
    },
  };
}

export function loadJournal(stateDir: string): Journal | undefined {
  const file = journalPath(stateDir);
  return existsSync(file) ? (JSON.parse(readFileSync(file, "utf8")) as Journal) : undefined;
}

function journalPath(stateDir: string): string {
  return join(stateDir, "journal.json");
}
