import { execFileSync } from "node:child_process";
import { chmodSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { git, makeRepo, tempDir, writeFiles } from "../support/repo.ts";

export const HOME = "/home/runner";
export const CHECKOUT = `${HOME}/work/app/app`;
export const TEMP = `${HOME}/work/_temp`;
export const INSTALLED = `${HOME}/runners/2.330.0`;
export const SOCKETS = ["/run/docker.sock", "/etc/service.sock", `${HOME}/.cache/pip/agent.sock`];
export const PORT = 8123;
export const UID = 41001;
/** Run in the folder that `writeAccounts` filled, inside a private mount namespace. */
export const MOUNT_ACCOUNTS =
  "mount -t overlay -o lowerdir=/etc,upperdir=etc,workdir=$(mktemp -d etc-XXXX),volatile overlay /etc";
export const AS_RUNNER = `setpriv --reuid=${UID} --regid=${UID} --init-groups`;

export const secret = (name) => `dummy-${name}-` + "s3cr3t";

export function writeAccounts(disk, account) {
  writeFiles(disk, {
    "etc/passwd": `root:x:0:0::/root:/bin/sh\nrunner:x:${UID}:${UID}::${HOME}:/bin/sh\n`,
    "etc/group": `root:x:0:\nrunner:x:${UID}:\ndocker:x:41002:runner\n`,
    "etc/shadow": `root:*:20000::::::\nrunner:*:20000::::::\n`,
    "etc/sudoers": `Defaults !fqdn, !syslog, !lecture, use_pty\nroot ALL=(ALL) ALL\n${account === "sudo" ? "runner ALL=(ALL) NOPASSWD: ALL\n" : ""}`,
  });
  chmodSync(join(disk, "etc/sudoers"), 0o440);
}

/** The host's servers. Each says "reached", and they start errand once they all listen. */
const SERVERS = `
const { chmodSync } = require("fs"), { createServer } = require("net"), { spawn } = require("child_process");
const listen = (where) => new Promise((done) => createServer((c) => c.end("reached")).listen(where, done));
const sockets = ${JSON.stringify(SOCKETS)};
Promise.all([...sockets, "\\0abstract", ${PORT}].map(listen)).then(() => {
  for (const path of sockets) chmodSync(path, 0o777);
  spawn(process.argv[2], process.argv.slice(3), { stdio: "inherit" }).on("exit", process.exit);
});`;

/**
 * Runs the bundled job on a make-believe hosted runner, as `root`, as a user with `sudo` or as a `plain` user. Its
 * users, sudoers, home, processes and network exist only in namespaces of its own. `prelude` runs there as root.
 */
export function onRunner(job, account, order, prelude = "") {
  const disk = tempDir();
  const node = `${INSTALLED}/externals/node24/bin/node`;
  const header = (name) => `AUTHORIZATION: basic ${secret(name)}`;
  writeFiles(disk, {
    [node]: "",
    [`${INSTALLED}/.credentials`]: secret("runner"),
    [`${HOME}/.npmrc`]: `//example.com/:_authToken=${secret("npm")}\n`,
    [`${HOME}/.cache/pip/wheel`]: "",
    [`${TEMP}/git-credentials-1.config`]: `[http "https://example.com/"]\n\textraheader = ${header("included")}\n`,
    [`${TEMP}/_runner_file_commands/set_env_1`]: "",
    [`${TEMP}/errand/checkpoint.json`]: secret("state"),
    [`${HOME}/order.json`]: JSON.stringify({ checkout: CHECKOUT, stateDir: `${TEMP}/errand`, ...order }),
    [`${HOME}/servers.cjs`]: SERVERS,
  });
  writeAccounts(disk, account);
  symlinkSync(join(dirname(process.execPath), "../lib"), join(disk, node, "../../lib"));
  const checkout = makeRepo({ "a.txt": "a\n", "src/b.txt": "b\n" }, join(disk, CHECKOUT));
  git(checkout, "config", "http.https://example.com/.extraheader", header("stored"));
  git(checkout, "config", `includeIf.gitdir:${CHECKOUT}/.git.path`, `${TEMP}/git-credentials-1.config`);

  const env = {
    HOME,
    PATH: `${dirname(node)}:/usr/local/bin:/usr/bin:/usr/sbin:/bin:/sbin`,
    RUNNER_TEMP: TEMP,
    RUNNER_WORKSPACE: dirname(CHECKOUT),
    GITHUB_WORKSPACE: CHECKOUT,
    GITHUB_ENV: `${TEMP}/_runner_file_commands/set_env_1`,
    INPUT_API_KEY: secret("model"),
    INPUT_GITHUB_TOKEN: secret("github"),
    ACTIONS_RUNTIME_TOKEN: secret("runtime"),
    ACTIONS_ID_TOKEN_REQUEST_TOKEN: secret("oidc"),
  };
  const asUser = account === "root" ? "" : AS_RUNNER;
  const script = `set -e; cd ${disk}
    ${account === "root" ? "" : `chown -hR ${UID}:${UID} .${HOME}`}
    mount --bind ${process.execPath} .${node}
    mount --rbind home /home
    ${MOUNT_ACCOUNTS}
    mount -t tmpfs -o mode=755 tmpfs /run
    ip link set lo up
    cd ${CHECKOUT}
    ${prelude}
    node ${HOME}/servers.cjs ${asUser} ${node} ${job}/job.js ${HOME}/order.json`;
  const namespaces = ["--mount", "--propagation=private", "--pid", "--net", "--fork", "--kill-child", "--mount-proc"];
  const output = execFileSync("unshare", [...namespaces, "sh", "-c", script], {
    env,
    encoding: "utf8",
    timeout: 110_000,
  });
  return { results: JSON.parse(output), disk };
}
