import { join } from "node:path";
import type { Courier, Journal } from "../../publish/types.ts";
import { loadState, saveState } from "../../state-file.ts";

export type KeptJournal = Pick<Courier, "journal" | "record">;

export function keepJournal(stateDir: string, journal: Journal): KeptJournal {
  const file = journalPath(stateDir);
  return {
    journal,
    record(advance) {
      Object.assign(journal, advance);
      try {
        saveState(file, journal);
      } catch {
        // A full disk costs the post step its knowledge, and must not cost this step its delivery.
      }
    },
  };
}

export function loadJournal(stateDir: string): Journal | undefined {
  return loadState(journalPath(stateDir));
}

function journalPath(stateDir: string): string {
  return join(stateDir, "journal.json");
}
