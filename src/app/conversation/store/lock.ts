import { mkdirSync, readdirSync, readFileSync, renameSync, rmdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";

type Attempt = { release(): void } | { holder: number };

/**
 * A lock between processes, which is released when its holder is killed. It is a folder with one file, named for the holder.
 * A rename replaces only an empty folder, and only a dead holder's own file is ever removed, so two cannot both win.
 */
export function tryLock(path: string): Attempt {
  const own = nameOf(process.pid) ?? String(process.pid);
  const draft = `${path}.${own}`;
  for (;;) {
    const holder = runningHolder(path);
    if (holder !== undefined) return { holder };
    mkdirSync(draft, { recursive: true, mode: 0o700 });
    writeFileSync(join(draft, own), "", { mode: 0o600 });
    if (succeeds(() => renameSync(draft, path))) break;
    rmSync(draft, { recursive: true, force: true });
  }
  return {
    release() {
      rmSync(join(path, own), { force: true });
      succeeds(() => rmdirSync(path));
    },
  };
}

/** Also removes the files of holders that have died. */
function runningHolder(path: string): number | undefined {
  let names: string[] = [];
  succeeds(() => (names = readdirSync(path)));
  for (const name of names) {
    const pid = Number.parseInt(name);
    if (nameOf(pid) === name) return pid;
    rmSync(join(path, name), { force: true });
  }
  return undefined;
}

/** Undefined once the process is gone. On Linux the name includes the start time, so a reused id does not match. */
function nameOf(pid: number): string | undefined {
  try {
    if (process.platform !== "linux") return process.kill(pid, 0) && String(pid);
    const stat = readFileSync(`/proc/${pid}/stat`, "latin1");
    const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
    return fields[0] === "Z" ? undefined : `${pid}-${fields[19]}`;
  } catch {
    return undefined;
  }
}

/** False when another process got there first. */
function succeeds(action: () => unknown): boolean {
  try {
    action();
    return true;
  } catch (error) {
    if (["ENOTEMPTY", "EEXIST", "ENOENT"].includes((error as NodeJS.ErrnoException).code ?? "")) return false;
    throw error;
  }
}
