import { appendFileSync, createReadStream } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { messageOf, SetupError } from "../errors.ts";
import { isRecord, parseJson } from "../json.ts";
import { migrateFromV1 } from "./transcript-v1.ts";
import type { RunEvent, Start, TranscriptEntry, TranscriptHeader } from "./types.ts";

const VERSION = 2;

export function transcriptPath(stateDir: string): string {
  return join(stateDir, "transcript.jsonl");
}

/** Each event is on disk before the next begins, so the transcript doubles as the run's checkpoint. */
export function transcriptWriter(file: string, startedAt: number): (event: RunEvent) => void {
  let hasPartialLine = false;
  return (event) => {
    if (event.type === "text") return;
    const line = JSON.stringify({ ...event, at: Date.now() - startedAt });
    hasPartialLine = !tryAppend(file, `${hasPartialLine ? "\n" : ""}${line}\n`);
  };
}

export function beginTranscript(file: string, startedAt: number, start: Start): void {
  const header: TranscriptHeader = {
    type: "transcript",
    version: VERSION,
    startedAt: new Date(startedAt).toISOString(),
    start,
  };
  tryAppend(file, `${JSON.stringify(header)}\n`);
}

/** A full disk may cost lines of the transcript, but must not cost the work. */
export function tryAppend(file: string, text: string): boolean {
  try {
    appendFileSync(file, text, { mode: 0o600 });
    return true;
  } catch {
    return false;
  }
}

/** Lines that a crash or a full disk tore are passed over. */
export async function readTranscript(file: string): Promise<{ header: TranscriptHeader; entries: TranscriptEntry[] }> {
  const records: (TranscriptHeader | TranscriptEntry)[] = [];
  try {
    for await (const line of createInterface({ input: createReadStream(file), crlfDelay: Infinity })) {
      // trim() also takes off a byte order mark.
      const record = parseJson(line.trim());
      if (isRecord(record) && typeof record.type === "string") records.push(record as unknown as TranscriptEntry);
    }
  } catch (error) {
    throw new SetupError(`Cannot read the transcript ${file}: ${messageOf(error)}`);
  }
  const [header] = records;
  if (header?.type !== "transcript") {
    throw new SetupError(`${file} is not an errand transcript. Give the file that the "transcript_file" output names.`);
  }
  const version: unknown = header.version;
  if (version !== VERSION && version !== 1) {
    throw new SetupError(
      `${file} has transcript format ${String(version)}, and this errand reads formats 1 and ${VERSION}. Upgrade errand.`,
    );
  }
  const entries = records.filter((record) => record.type !== "transcript");
  return { header: { ...header, version: VERSION }, entries: version === 1 ? entries.map(migrateFromV1) : entries };
}
