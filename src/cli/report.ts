import { writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { SetupError, messageOf } from "../errors.ts";
import { renderHtml } from "../report/html/page.ts";
import { readTranscript } from "../run/transcript.ts";

/** The page goes where `--output` says, into a pipe, or else beside the transcript. */
export async function report(transcript: string, flags: { output?: string }): Promise<number> {
  const { header, entries } = await readTranscript(transcript);
  const page = renderHtml(header, entries);
  const output = flags.output ?? (process.stdout.isTTY ? `${transcript.replace(/\.jsonl$/i, "")}.html` : "-");
  if (output === "-") {
    process.stdout.write(page);
    return 0;
  }
  if (resolve(output) === resolve(transcript))
    throw new SetupError("--output names the transcript. Give another file.");
  try {
    writeFileSync(output, page);
  } catch (error) {
    throw new SetupError(`Cannot write the report: ${messageOf(error)}. Name another file with --output.`);
  }
  console.log(resolve(output));
  return 0;
}
