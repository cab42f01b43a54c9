import { execFileSync } from "node:child_process";
import { readFileSync, readdirSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { tryOrUndefined } from "../errors.ts";

/** How many commands one workspace can tell apart. */
const TAG_SPAN = 2 ** 20;
const PAGE = 4096;
const isLinux = process.platform === "linux";

/** The shell of each command. Its id is also that of the command's process group. */
type Shells = { pid?: number; tag: number }[];

export interface TaggedProcess {
  pid: number;
  /** The tag of the command that it comes from. */
  tag: number;
  /** Memory that it shares with no file. */
  bytes: number;
}

/**
 * A daemon can leave its parent, group and session, but it keeps its limits. So each command gets its own limit on
 * file locks, which Linux does not enforce, as a tag. Elsewhere the tag is a variable.
 */
export function tagging(tag: number): string {
  return isLinux ? `ulimit -x ${tag}` : `export ERRAND_TAG=${tag}`;
}

/** A limit can only be lowered, so tags stay below errand's own. */
export function newTagBase(): number {
  const highest = Math.min((isLinux && tagOf("self")) || Infinity, 2 ** 47);
  return Math.floor((highest * (1 + Math.random())) / 2);
}

/** The live processes of the commands tagged below `base`. With `ownsAll`, a process that lowered its tag counts too. */
export function taggedProcesses(base: number, ownsAll: boolean, shells: Shells = []): TaggedProcess[] {
  const isOurs = (tag: number): boolean => tag < base && (ownsAll || tag >= base - TAG_SPAN);
  return isLinux ? fromProc(isOurs) : fromPs(isOurs, shells);
}

/** Kills whatever is left of the commands tagged below `base`. */
export function killTagged(base: number): Promise<void> {
  return terminate(() => taggedProcesses(base, false).map(({ pid }) => pid), 0);
}

/** Sends SIGTERM to the processes that `find` lists, and SIGKILL after `graceMs`. */
export async function terminate(find: () => number[], graceMs: number): Promise<void> {
  const deadline = Date.now() + graceMs;
  if (graceMs > 0) signal(find(), "SIGTERM");
  for (let pause = 2; Date.now() < deadline && find().length > 0; pause = Math.min(pause * 2, 50)) await sleep(pause);

  // Stopped first, so that none can start another process between the listing and the kill.
  const stopped = new Set<number>();
  for (let found = find(); found.some((pid) => !stopped.has(pid)); found = find()) {
    signal(found, "SIGSTOP");
    for (const pid of found) stopped.add(pid);
  }
  signal([...stopped], "SIGKILL");
  for (let tries = 0; stopped.size > 0 && tries < 100 && find().length > 0; tries++) await sleep(5);
}

function signal(pids: number[], name: NodeJS.Signals): void {
  // A process may have ended meanwhile.
  for (const pid of pids) tryOrUndefined(() => process.kill(pid, name));
}

function fromProc(isOurs: (tag: number) => boolean): TaggedProcess[] {
  return readdirSync("/proc").flatMap((name) => {
    const tag = /^\d/.test(name) ? tagOf(name) : undefined;
    if (tag === undefined || !isOurs(tag)) return [];
    const [size = 0, resident = 0, shared = 0] = readProc(name, "statm").split(" ").map(Number);
    // A zombie has no memory, but neither has the first thread of a process whose other threads live on.
    const isDead = size === 0 && !/^Threads:\s+(?!1$)\d+$/m.test(readProc(name, "status"));
    return isDead ? [] : [{ pid: Number(name), tag, bytes: (resident - shared) * PAGE }];
  });
}

function tagOf(pid: string): number | undefined {
  const hard = /^Max file locks +\S+ +(\d+)/m.exec(readProc(pid, "limits"))?.[1];
  return hard === undefined ? undefined : Number(hard);
}

function readProc(pid: string, file: string): string {
  return tryOrUndefined(() => readFileSync(`/proc/${pid}/${file}`, "latin1")) ?? "";
}

function fromPs(isOurs: (tag: number) => boolean, shells: Shells): TaggedProcess[] {
  const table = execFileSync("ps", ["-axEww", "-o", "pid=,ppid=,pgid=,rss=,state=,command="], { maxBuffer: 2 ** 28 });
  return readPsTable(table.toString(), isOurs, shells);
}

/** macOS hides the variables of some programs, so the children and the group of a tagged process count too. */
export function readPsTable(table: string, isOurs: (tag: number) => boolean, shells: Shells): TaggedProcess[] {
  const rows = [...table.matchAll(/^ *(\d+) +(\d+) +(\d+) +(\d+) +[^Z ]\S* (.*)$/gm)].map((row) => ({
    pid: Number(row[1]),
    parentAndGroup: [Number(row[2]), Number(row[3])],
    bytes: Number(row[4]) * 1024,
    tag: Number(/\bERRAND_TAG=(\d+)/.exec(row[5] ?? "")?.[1]),
  }));
  const tags = new Map([...shells, ...rows.filter(({ tag }) => isOurs(tag))].map(({ pid, tag }) => [pid, tag]));
  for (const [pid, tag] of tags) {
    for (const row of rows) if (!tags.has(row.pid) && pid && row.parentAndGroup.includes(pid)) tags.set(row.pid, tag);
  }
  return rows.flatMap(({ pid, bytes }) => (tags.has(pid) ? [{ pid, bytes, tag: tags.get(pid) ?? 0 }] : []));
}
