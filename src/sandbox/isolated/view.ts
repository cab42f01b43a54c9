import { existsSync, lstatSync, readdirSync, readlinkSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { dirname, isAbsolute, join, resolve } from "node:path";
import { tryOrUndefined } from "../../errors.ts";
import { isWithin } from "../../paths.ts";
import { isCredentialFile, isSettingsFile, withoutCredentials } from "../credentials.ts";
import { realPathOf, textOf } from "../disk.ts";
import { SETTINGS_PLACES } from "../environment.ts";
import { findToolchains, HOME_SETTINGS } from "./toolchains.ts";

const words = (text: string): string[] => text.trim().split(/\s+/);

const SYSTEM = words(`/usr /etc /opt /bin /sbin /lib /lib32 /lib64 /libx32 /nix/store /gnu/store
  /var/lib/dpkg /var/lib/gems /var/cache/fontconfig`);
/** Root runs programs from these each time a sandbox starts, so no command may change them, even in a copy. */
const NEVER_WRITABLE = /^\/((etc|s?bin|lib\w*|nix|gnu)(\/|$)|usr(\/local)?($|\/(s?bin|lib\w*)(\/|$))|opt$)/;
const NEVER_SHOWN = /^\/($|(proc|sys|dev|run|snap|\.errand)(\/|$))/;
const SYSTEM_SECRETS =
  words(`shadow shadow- gshadow gshadow- security/opasswd sudoers sudoers.d ssh ssl/private pki/tls/private
  ld.so.preload gitconfig environment krb5.keytab apt/auth.conf apt/auth.conf.d docker kubernetes rancher letsencrypt wireguard netplan
  NetworkManager/system-connections systemd/system mysql/debian.cnf credstore`).map((name) => `/etc/${name}`);
const SYSTEM_SETTINGS = words("/etc/npmrc /etc/pip.conf /etc/xdg/pip/pip.conf /usr/etc/npmrc /usr/local/etc/npmrc");
/** Beside a toolchain: the settings of Cargo, Maven, conda and Go, and files that hold only credentials. */
const TOOL_SETTINGS = /^(config(\.toml)?|settings\.xml|\.condarc|go\.env)$/;
const TOOL_SECRETS = /^(settings-security\.xml|auth\.toml|hex\.config|credentials)$/;
/** npm and Gradle log the arguments and variables of earlier steps. */
const TOOL_LOGS = /^(_logs|daemon)$/;
/** File systems that cannot be the lower layer of an overlay. */
const UNLAYERED = /^(autofs|proc|sysfs|nsfs|cgroup2?|devtmpfs|devpts|v?fat|exfat|fuse\..*|.*_pipefs|binfmt_misc)$/;

/** All that a sandbox shows of the host, besides the checkout. Whatever is not here does not exist inside. */
export interface View {
  home: string;
  /** Folders, and whether commands may change their own copy of each. */
  folders: Map<string, boolean>;
  /** Read-only. */
  files: Set<string>;
  links: Map<string, string>;
  /** What commands see at a path instead of what is there. */
  replaced: Map<string, string>;
  env: Record<string, string>;
  mounts: HostMount[];
}

/** Nothing in the `secret` folders is shown, whatever asks for it. */
export function viewOfHost(root: string, secret: string[], expose: string[], env: Record<string, string>): View {
  const realHome = realPathOf(homedir()) ?? "/";
  const isUsable = !NEVER_SHOWN.test(realHome) && !NEVER_WRITABLE.test(realHome) && !isWithin(realHome, root);
  const home = isUsable ? realHome : "/home/errand";
  const toolchains = findToolchains(root, home, env);
  const view: View = {
    home,
    folders: new Map(),
    files: new Set(),
    links: new Map(),
    replaced: new Map(),
    env: { ...toolchains.env, ...env, HOME: home },
    mounts: hostMounts(),
  };
  const secretFolders = [root, ...secret].flatMap((path) => realPathOf(path) ?? []);
  const masked = [
    ...secretFolders,
    ...[home, "/root", "/home", "/tmp", "/var/tmp", tmpdir(), ...runnerFolders()].flatMap(
      (path) => realPathOf(path) ?? [],
    ),
  ];
  const exposed = expose
    .map((path) => path.replace(/^~(?=\/|$)/, home))
    .filter(isAbsolute)
    .map((path) => resolve(path));

  for (const path of SYSTEM_SECRETS) if (existsSync(path)) view.replaced.set(path, "");
  view.replaced.set("/etc/resolv.conf", "nameserver 127.0.0.1\nsearch .\n");
  const named = SETTINGS_PLACES.flatMap((name) => env[name] ?? []).filter(isAbsolute);
  for (const path of [...SYSTEM_SETTINGS, ...HOME_SETTINGS.map((name) => join(home, name)), ...named])
    redact(view, path);
  for (const path of SYSTEM) show(view, path, false, masked);

  const wanted = [...toolchains.paths, ...exposed].flatMap((path) => {
    const real = existsSync(path) && realPathOf(path);
    return real && !NEVER_SHOWN.test(real) && !secretFolders.some((folder) => isWithin(real, folder))
      ? { path: resolve(path), real }
      : [];
  });
  for (const { path, real } of wanted.sort((a, b) => a.real.length - b.real.length)) {
    // A variable that points at the home folder, or above it, is no reason to show it.
    if (!exposed.includes(path) && (masked.includes(real) || isWithin(home, real))) continue;
    if (path !== real) view.links.set(path, real);
    const isWritable = !NEVER_WRITABLE.test(real);
    const isShown = [...view.folders].some(([folder, writable]) => isWithin(real, folder) && (writable || !isWritable));
    if (!isShown) show(view, real, isWritable, masked);
    if (isWritable && !real.endsWith("/bin")) hideCredentials(view, real);
  }
  for (const path of exposed) view.replaced.delete(path);
  return view;
}

/** A folder that holds a masked one, or another mount, is shown piece by piece. */
function show(view: View, path: string, isWritable: boolean, masked: string[]): void {
  const stats = tryOrUndefined(() => lstatSync(path));
  if (stats?.isSymbolicLink()) view.links.set(path, readlinkSync(path));
  if (stats?.isFile()) view.files.add(path);
  if (!stats?.isDirectory() || UNLAYERED.test(mountOf(path, view.mounts)?.type ?? "")) return;
  const inner = [...masked, ...view.mounts.map(({ point }) => point)];
  if (!inner.some((other) => other !== path && isWithin(other, path))) {
    view.folders.set(path, isWritable);
    return;
  }
  for (const name of tryOrUndefined(() => readdirSync(path)) ?? []) {
    const child = join(path, name);
    if (!masked.includes(child)) show(view, child, isWritable && !NEVER_WRITABLE.test(child), masked);
  }
}

function hideCredentials(view: View, folder: string): void {
  for (const entry of tryOrUndefined(() => readdirSync(folder, { withFileTypes: true })) ?? []) {
    const path = join(folder, entry.name);
    const name = entry.name + (entry.isDirectory() ? "/" : "");
    if (isSettingsFile(name) || TOOL_SETTINGS.test(name)) redact(view, path);
    else if (isCredentialFile(name) || TOOL_SECRETS.test(entry.name)) view.replaced.set(path, "");
    else if (TOOL_LOGS.test(entry.name)) for (const log of logsIn(path)) view.replaced.set(log, "");
  }
  for (const name of ["etc/npmrc", ".git/config"]) redact(view, join(folder, name));
}

function logsIn(folder: string): string[] {
  const names = tryOrUndefined(() => readdirSync(folder, { recursive: true, encoding: "utf8" })) ?? [];
  return names.filter((name) => name.endsWith(".log")).map((name) => join(folder, name));
}

function redact(view: View, path: string): void {
  const text = existsSync(path) ? textOf(path) : undefined;
  if (text !== undefined) view.replaced.set(path, withoutCredentials(text));
}

/** They hold the job's tokens and command files, other checkouts, and the runner's own credentials. */
function runnerFolders(): string[] {
  const { RUNNER_TEMP, RUNNER_WORKSPACE, GITHUB_WORKSPACE, GITHUB_ENV, GITHUB_OUTPUT, GITHUB_EVENT_PATH } = process.env;
  const parents = [RUNNER_WORKSPACE, GITHUB_ENV, GITHUB_OUTPUT, GITHUB_EVENT_PATH].map((path) => path && dirname(path));
  const installed = [
    /^(.+)\/externals[^/]*\/node[^/]*\/bin\/node$/.exec(process.execPath)?.[1],
    RUNNER_TEMP && existsSync(join(RUNNER_TEMP, "../../.runner")) ? join(RUNNER_TEMP, "../..") : undefined,
  ];
  const hosted = ["/opt/hca", "/opt/runner", "/opt/actions-runner"];
  return [RUNNER_TEMP, RUNNER_WORKSPACE, GITHUB_WORKSPACE, ...parents, ...installed, ...hosted].flatMap(
    (path) => path || [],
  );
}

interface HostMount {
  point: string;
  type: string;
  options: string[];
}

/** In the order in which they were mounted. */
function hostMounts(): HostMount[] {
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
