import { statSync } from "node:fs";
import { execa } from "execa";
import { SetupError, messageOf } from "../../errors.ts";

/** How errand gets the right to make namespaces. */
export type Way = "root" | "sudo" | "userns";

const AS_ROOT: Record<Way, string[]> = { root: [], sudo: ["sudo", "-n"], userns: ["unshare", "--map-root-user"] };
const NAMESPACES = ["--mount", "--pid", "--net", "--ipc", "--fork", "--kill-child"];

/**
 * Runs as root of the new namespaces, in the location's folder. It mounts the new root, detaches the host's, and then
 * executes its arguments. It must load the system's libraries, never those of a toolchain that commands may have changed.
 * The port setting affects only the new network. Its loopback starts down, and not every system has `ip`.
 */
const ENTER = `
export PATH=/usr/sbin:/usr/bin:/sbin:/bin LC_ALL=C
for folder in /lib/*-linux-gnu* /lib64; do export LD_LIBRARY_PATH="$folder\${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"; done
{ echo 0 >/proc/sys/net/ipv4/ip_unprivileged_port_start; } 2>/dev/null
set -e
{ ip link set lo up || ifconfig lo up || perl -e 'socket S,2,2,0; $r=pack "a16sx22","lo",73; ioctl S,0x8914,$r or exit 1'; } 2>/dev/null ||
  { echo "the loopback could not be started: install iproute2" >&2; exit 1; } &
mount --no-mtab --no-canonicalize --all --fstab fstab
wait $!
cd root
pivot_root . .
umount --no-mtab --no-canonicalize --lazy .
cd /
exec "$@"`;

/**
 * Process 1. No command can signal it, and when it exits the kernel kills every process in the sandbox. It reaps orphans,
 * and exits with the worker or when errand's end of stderr closes.
 */
const INIT = `
"$@" <&0 & worker=$!
[ -S /dev/fd/2 ] || { wait $worker; exit; }
while kill -CONT $worker 2>/dev/null; do read -t 0.1 -u 2 || [ $? -gt 128 ] || exit 0; done`;

let knownToWork: Way | undefined;
let isSudoRefused = false;

/** Learns whether to try sudo last. That is far quicker than a sandbox that fails, and can overlap with other work. */
export async function askSudo(): Promise<void> {
  if (knownToWork || candidates()[0] !== "sudo") return;
  const env = { PATH: process.env.PATH };
  const { failed, timedOut } = await execa("sudo", ["-n", "true"], {
    env,
    extendEnv: false,
    timeout: 1000,
    reject: false,
  });
  isSudoRefused = failed && !timedOut;
}

/** Tries each way in turn, and from then on only the one that worked. */
export async function byAnyWay<T>(attempt: (way: Way) => Promise<T>): Promise<T> {
  const problems = [];
  for (const way of candidates()) {
    try {
      const result = await attempt(way);
      knownToWork = way;
      return result;
    } catch (error) {
      if (error instanceof SetupError) throw error;
      problems.push(`${way}: ${messageOf(error).split("\n")[0]}`);
    }
  }
  throw new SetupError(
    `No sandbox can be made here (${problems.join("; ") || `${process.platform} has no Linux namespaces`}). ` +
      "Use a Linux runner that has util-linux and gives root, passwordless sudo or user namespaces, such as " +
      'ubuntu-latest without a container. Or set "sandbox: off" (--sandbox off), which lets commands reach all that the job can.',
  );
}

/** The command that enters a sandbox and starts `worker` in it, as the same user but with no privilege. */
export function sandboxCommand(way: Way, checkout: string, worker: string[]): string[] {
  const [uid, gid] = [process.getuid?.(), process.getgid?.()];
  // Root needs these two capabilities to work on another user's checkout. All else that it sees is read-only or a copy.
  const kept = way === "root" && statSync(checkout).uid !== 0 ? ",+dac_override,+fowner" : "";
  const drop = ["setpriv", "--inh-caps=-all", "--ambient-caps=-all", `--bounding-set=-all${kept}`, "--no-new-privs"];
  const asUser =
    way === "userns"
      ? ["unshare", `--map-user=${uid}`, `--map-group=${gid}`, "--keep-caps", ...drop]
      : [...drop, `--reuid=${uid}`, `--regid=${gid}`, "--clear-groups"];
  const mapRoot = way === "userns" ? ["--map-root-user"] : [];
  const enter = ["unshare", ...mapRoot, ...NAMESPACES, "sh", "-c", ENTER, "errand"];
  const init = ["env", "-i", "PATH=/usr/bin:/bin", "bash", "--norc", "-c", INIT, "errand", ...worker];
  return [...(way === "sudo" ? AS_ROOT.sudo : []), ...enter, ...asUser, ...init];
}

/** The command as root would run it, by each way that may work. */
export function rootCommands(command: string[]): string[][] {
  return candidates().map((way) => [...AS_ROOT[way], ...command]);
}

function candidates(): Way[] {
  if (knownToWork) return [knownToWork];
  if (process.platform !== "linux") return [];
  if (process.getuid?.() === 0) return ["root", "userns"];
  return isSudoRefused ? ["userns", "sudo"] : ["sudo", "userns"];
}
