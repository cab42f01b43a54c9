import { writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { SetupError, messageOf } from "../../errors.ts";
import { renderHtml } from "../../report/html/page.ts";
import { readTranscript } from "../../run/transcript.ts";

/** The page goes where `--output` says, into a pipe, or else beside the transcript. */
export async function report(transcript: string, flags: { output?: string }): Promise<number> {
  const page = await pageOf(transcript);
  const output = flags.output ?? (process.stdout.isTTY ? `${transcript.replace(/\.jsonl$/i, "")}.html` : "-");
  if (output === "-") {
    // A step's log is a pipe too, and the runner would obey these. As entities they show the same.
    process.stdout.write(page.replace(/(?<=^[^\S\n]*:):|(?<=##)\[/gm, (sign) => `&#${sign.charCodeAt(0)};`));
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

async function pageOf(transcript: string): Promise<string> {
  const { header, entries } = await readTranscript(transcript);
  try {
    return renderHtml(header, entries);
  } catch (error) {
    throw new SetupError(
      `${transcript} has a record that errand cannot read (${messageOf(error)}). Give the file as the run wrote it.`,
    );
  }
}
