import { rmSync, statfsSync } from "node:fs";
import { open } from "node:fs/promises";
import { join } from "node:path";

const BLOCK_BYTES = 2 ** 16;
const RESERVED_BYTES = 2 ** 23;

/** Sets disk space aside, so that the work can still be gathered and pushed after something fills the disk. */
export async function reserveDiskSpace(stateDir: string): Promise<void> {
  try {
    const file = await open(pathIn(stateDir), "wx");
    const blocks = Array<Buffer>(RESERVED_BYTES / BLOCK_BYTES).fill(Buffer.alloc(BLOCK_BYTES));
    await file.writev(blocks).finally(() => file.close());
  } catch {
    // It is there already, or there was no room for it to begin with.
  }
}

export function releaseDiskSpace(stateDir: string): void {
  rmSync(pathIn(stateDir), { force: true });
}

export function releaseDiskSpaceIfFull(stateDir: string): void {
  const { bavail, bsize } = statfsSync(stateDir);
  if (bavail * bsize < RESERVED_BYTES) releaseDiskSpace(stateDir);
}

function pathIn(stateDir: string): string {
  return join(stateDir, "reserved-space");
}
