import { textOf } from "../disk.ts";
import { isWithin } from "../paths.ts";

export interface HostMount {
  point: string;
  type: string;
  options: string[];
}

/** In the order in which they were mounted. */
export function hostMounts(): HostMount[] {
  const lines = (textOf("/proc/self/mountinfo") ?? "").matchAll(/^(?:\S+ ){4}(\S+) (\S+) .*?- (\S+)/gm);
  return [...lines].map(([, point = "", options = "", type = ""]) => ({
    point: point.replace(/\\([0-7]{3})/g, (_, octal: string) => String.fromCharCode(parseInt(octal, 8))),
    type,
    options: options.split(","),
  }));
}

export function mountOf(path: string, mounts: HostMount[]): HostMount | undefined {
  return mounts
    .filter(({ point }) => isWithin(path, point))
    .sort((a, b) => a.point.length - b.point.length)
    .at(-1);
}
