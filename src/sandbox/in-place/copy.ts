import { mkdirSync, statfsSync } from "node:fs";
import { execa } from "execa";

/** Both share blocks with the original where the file system can. */
const COPY = process.platform === "darwin" ? ["-cpPR"] : ["-a", "--reflink=auto"];
const SPARE_BYTES = 2 ** 29;

/** Refuses at once when the copy would fill the disk. */
export async function copyEntries(from: string, names: string[], to: string, signal?: AbortSignal): Promise<void> {
  mkdirSync(to, { recursive: true });
  if (names.length === 0) return;
  const options = { cwd: from, cancelSignal: signal, reject: false, env: { LC_ALL: "C" } };
  const { stdout } = await execa("du", ["-skc", "--", ...names], options);
  const bytes = 1024 * Number(/(\d+)\s+total$/.exec(stdout)?.[1] ?? 0);
  const { bavail, bsize } = statfsSync(to);
  if (bytes + SPARE_BYTES > bavail * bsize) {
    throw new Error(
      `A fresh copy of the checkout needs ${Math.ceil(bytes / 2 ** 20)} MB, and ${to} has too little room.`,
    );
  }
  const { failed, stderr } = await execa("cp", [...COPY, "--", ...names, to], options);
  signal?.throwIfAborted();
  // Commands could not have used what cp cannot read either.
  const faults = stderr.split("\n").filter((line) => !/Permission denied|is a socket|No such file/.test(line));
  if (failed && faults.length > 0) throw new Error(`The checkout could not be copied: ${faults[0]}`);
}
