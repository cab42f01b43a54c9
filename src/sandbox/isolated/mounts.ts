import { randomUUID } from "node:crypto";
import { chmodSync, existsSync, mkdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { release } from "node:os";
import { dirname, isAbsolute, join, relative } from "node:path";
import { isWithin, parentsOf } from "../../paths.ts";
import { workerFile } from "../connection.ts";
import { layersOf, overlayName } from "./layers.ts";
import { Skeleton } from "./skeleton.ts";
import { mountOf, type View } from "./view.ts";
import type { Way } from "./namespaces.ts";

/** errand's own places inside a sandbox. */
export const INSIDE = {
  node: "/.errand/node/bin/node",
  worker: "/.errand/worker.cjs",
  private: "/.errand/private",
  temp: "/.errand/temp",
  gateway: "/.errand/gateway",
  original: "/.errand/checkout",
  gitFolder: (folder: string): string => `/.errand/git/${overlayName(folder)}`,
};

const DEVICES = ["null", "zero", "full", "random", "urandom", "tty"];
const LINKS = {
  "/dev/fd": "/proc/self/fd",
  "/dev/stdin": "/proc/self/fd/0",
  "/dev/stdout": "/proc/self/fd/1",
  "/dev/stderr": "/proc/self/fd/2",
  "/dev/ptmx": "pts/ptmx",
  "/var/run": "/run",
};
/** These parts of /proc change the host's kernel, and user 0 may write to them even with no capability. */
const KERNEL_SETTINGS = [
  "sys",
  "sysrq-trigger",
  "irq",
  "bus",
  "fs",
  "acpi",
  "scsi",
  "asound",
  "driver",
  "dynamic_debug",
];
const GIT_SETTINGS = "[user]\n\tname = errand\n\temail = errand@example.com\n[safe]\n\tdirectory = *\n";

/** What a sandbox holds. */
export interface Contents {
  view: View;
  checkout: string;
  /** The folders of git objects and indexes that its worker reads. */
  gitFolders: string[];
  /** The names of set-up's layers. */
  setupLayers: string[];
}

interface Mount {
  source: string;
  target: string;
  type: string;
  options: string;
}

/**
 * Writes to `folder` a root for the sandbox, and the `fstab` with which one call of mount fills it. Every folder of the
 * host's is shown through an overlay, even a read-only one: a Unix socket cannot be reached through that.
 */
export function layOutMounts(folder: string, way: Way, { view, checkout, gitFolders, setupLayers }: Contents): void {
  const files = new Skeleton(join(folder, "files"));
  const layers = new Map([...view.folders, [checkout, true]]);
  const layerOf = (path: string): string | undefined => parentsOf(path).findLast((parent) => layers.has(parent));
  const bind = (source: string, target: string, access: "ro" | "rw"): Mount => {
    // In a user namespace, a mount may not shed the restrictions of its source.
    const inherited = mountOf(source, view.mounts)?.options.filter((option) => /^no(dev|exec)$/.test(option)) ?? [];
    return { source, target, type: "none", options: [`bind,${access},nosuid`, ...inherited].join() };
  };
  const bindFile = (source: string, target: string): Mount => {
    files.file(target, "");
    return bind(source, target, "ro");
  };
  const fresh = (type: string, target: string, options: string): Mount => {
    files.folder(target);
    return { source: type, target, type, options };
  };
  const overlay = (source: string, target: string, isWritable: boolean): Mount => {
    files.folder(target);
    const lower = ["mask", ...layersOf(folder, setupLayers, source, view), source];
    const options = overlayOptions(folder, way, source, lower, isWritable ? "upper" : undefined);
    return { source: "overlay", target, type: "overlay", options };
  };
  /** A folder that starts empty, unless set-up wrote to it. */
  const own = (path: string): Mount => {
    const [upper, lower] = [files.folder(path), layersOf(folder, setupLayers, path, view)];
    if (lower.length === 0) return bind(upper, path, "rw");
    return {
      source: "overlay",
      target: path,
      type: "overlay",
      options: overlayOptions(folder, way, path, lower, upper),
    };
  };

  const replaced = new Set(
    [...view.replaced.keys()].filter((path) => !parentsOf(path).some((parent) => view.replaced.has(parent))),
  );
  const isReplaced = (path: string): boolean => [path, ...parentsOf(path)].some((one) => replaced.has(one));
  const writable = ["/tmp", "/var/tmp", "/run", view.home, INSIDE.private, INSIDE.temp];
  const root = join(folder, "root");
  const mounts = [
    bind(files.folder("/"), "/", "ro"),
    ...[...new Set(writable)].map(own),
    fresh("proc", "/proc", "nosuid,nodev,noexec"),
    fresh("sysfs", "/sys", "ro,nosuid,nodev,noexec"),
    fresh("devpts", "/dev/pts", "newinstance,ptmxmode=0666,mode=0620,nosuid,noexec"),
    fresh("tmpfs", "/dev/shm", "mode=1777,size=20%,nosuid,nodev"),
    ...DEVICES.map((name) => bindFile(`/dev/${name}`, `/dev/${name}`)),
    ...(process.getuid?.() === 0 ? KERNEL_SETTINGS : [])
      .filter((name) => existsSync(`/proc/${name}`))
      .map((name) => ({
        ...bind(`${root}/proc/${name}`, `/proc/${name}`, "ro"),
        options: "bind,ro,nosuid,nodev,noexec",
      })),
    bindFile(process.execPath, INSIDE.node),
    overlay(checkout, INSIDE.original, false),
    ...gitFolders.map((source) => overlay(source, INSIDE.gitFolder(source), false)),
    ...[...layers].filter(([path]) => !isReplaced(path)).map(([path, isWritable]) => overlay(path, path, isWritable)),
    ...[...view.files].filter((path) => !isReplaced(path) && !layerOf(path)).map((path) => bindFile(path, path)),
  ];

  // An object folder's own list of alternates names paths of the host's.
  for (const source of gitFolders) maskOf(folder, source).file("/info/alternates", "");
  for (const path of replaced) {
    const [layer, content = ""] = [layerOf(path), view.replaced.get(path)];
    if (layer) maskOf(folder, layer).file(`/${relative(layer, path)}`, content);
    else if (content) files.file(path, content);
  }
  for (const path of ["/tmp", "/var/tmp"]) chmodSync(files.folder(path), 0o1777);
  files.file(INSIDE.worker, readFileSync(workerFile()));
  files.file(join(view.home, ".gitconfig"), GIT_SETTINGS);
  const libraries = { [join(INSIDE.node, "../../lib")]: join(dirname(process.execPath), "../lib") };
  const links = new Map([...view.links, ...Object.entries({ ...LINKS, ...libraries })]);
  for (const [path, target] of links) {
    if (!replaced.has(path) && !isWithin(path, checkout) && !parentsOf(path).some((parent) => links.has(parent)))
      files.link(path, target);
  }

  mkdirSync(root, { recursive: true });
  const lines = mounts
    .sort((a, b) => a.target.length - b.target.length)
    .map(
      ({ source, target, type, options }) => `${escaped(source)} ${escaped(join(root, target))} ${type} ${options}\n`,
    );
  writeFileSync(join(folder, "fstab"), lines.join(""));
}

/**
 * Each folder is an absolute path, or the name of one to be made. The options name them through links in the location's
 * folder, so they are short and need no escaping. Without `upper`, the overlay is read-only.
 */
function overlayOptions(folder: string, way: Way, path: string, lower: string[], upper?: string): string {
  const home = `layers/${overlayName(path)}`;
  mkdirSync(join(folder, home), { recursive: true });
  const shortPath = (target: string, link: string | number): string => {
    const short = `${home}/${isAbsolute(target) ? link : target}`;
    if (!isAbsolute(target)) mkdirSync(join(folder, short), { recursive: true });
    else {
      rmSync(join(folder, short), { force: true });
      symlinkSync(target, join(folder, short));
    }
    return short;
  };
  const common = `nosuid,nodev,lowerdir=${lower.map(shortPath).join(":")}${way === "userns" ? ",userxattr" : ""}`;
  if (!upper) return `ro,${common}`;
  // Without `volatile`, unmounting waits for the whole disk to be synced. With it, a work folder cannot be reused.
  const work = shortPath(`work-${randomUUID().slice(0, 8)}`, "");
  const [major = 0, minor = 0] = release().split(".").map(Number);
  const isVolatile = major > 5 || (major === 5 && minor >= 10);
  const extras = [...(way === "userns" ? [] : ["redirect_dir=on"]), ...(isVolatile ? ["volatile"] : [])];
  return [common, `upperdir=${shortPath(upper, "own")},workdir=${work},index=off`, ...extras].join();
}

/** The layer just above a host's folder. A file in it covers whatever has its name below, even a folder. */
function maskOf(folder: string, source: string): Skeleton {
  return new Skeleton(join(folder, "layers", overlayName(source), "mask"));
}

function escaped(path: string): string {
  return path.replace(/[ \t\n\\#]/g, (character) => `\\${character.charCodeAt(0).toString(8).padStart(3, "0")}`);
}
