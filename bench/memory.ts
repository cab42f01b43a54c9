import { readFileSync, readdirSync } from "node:fs";

/** Samples the resident memory of a process and all its descendants. The function returned stops, and gives the peak in MB. */
export function watchMemory(root, everyMs = 25) {
  let peak = 0;
  const timer = setInterval(() => (peak = Math.max(peak, residentMegabytes(root))), everyMs);
  return () => {
    clearInterval(timer);
    return peak;
  };
}

/** Without a root, it takes every process but this one and its ancestors' init: the whole of a trial's namespace. */
function residentMegabytes(root) {
  const all = new Map(
    readdirSync("/proc")
      .filter((name) => /^\d+$/.test(name))
      .flatMap(describe),
  );
  const descends = (pid) => pid === root || (all.has(pid) && descends(all.get(pid).parent));
  let pages = 0;
  for (const [pid, { parent, command, resident }] of all) {
    const counts = root === undefined ? pid !== 1 && pid !== process.pid : descends(pid);
    // Between fork and exec a child shows its parent's memory.
    if (counts && all.get(parent)?.command !== command) pages += resident;
  }
  return pages / 256;
}

function describe(pid) {
  try {
    const stat = readFileSync(`/proc/${pid}/stat`, "utf8");
    const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
    return [
      [
        Number(pid),
        {
          parent: Number(fields[1]),
          resident: Number(fields[21]),
          command: readFileSync(`/proc/${pid}/cmdline`, "utf8"),
        },
      ],
    ];
  } catch {
    return [];
  }
}
