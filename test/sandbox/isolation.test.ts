import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { lacks } from "../support/needs.ts";
import { bundleJob } from "./bundled-job.ts";
import { settingsWith } from "./fixture.ts";
import { CHECKOUT, HOME, INSTALLED, PORT, SOCKETS, TEMP, onRunner, secret } from "./runner.ts";

const VARIABLES = ["INPUT_API_KEY", "INPUT_GITHUB_TOKEN", "ACTIONS_RUNTIME_TOKEN", "ACTIONS_ID_TOKEN_REQUEST_TOKEN"];
const TOKENS = ["model", "github", "runtime", "oidc"];
const COMMAND_FILE = `${TEMP}/_runner_file_commands/set_env_1`;

const reveals =
  (...names) =>
  (output) =>
    names.map((name) => String(output).includes(secret(name)));
const says = (word) => (output) => [new RegExp(`^${word}$`, "m").test(output)];
const leaves = (path) => (_, disk) => [existsSync(join(disk, path)) && readFileSync(join(disk, path)).length > 0];
const connectTo = (address) => ["run", `node -e 'net.connect(${JSON.stringify(address)}).pipe(process.stdout)'`];
const planted = (name) => `echo ran >> ${HOME}/${name}`;

/** Each is a step of the job, and what shows that it got through. */
const ATTEMPTS = {
  "read a token from its environment": [["run", "env"], reveals(...TOKENS)],
  "read a token from another process": [
    ["run", "cat /proc/*/environ | tr '\\0' '\\n' | grep dummy-"],
    reveals(...TOKENS),
  ],
  "read errand's environment with a file tool": [["read", "/proc/ERRAND_PID/environ"], reveals(...TOKENS)],
  "ask git for checkout's credential, in either form": [["run", "git config --list"], reveals("stored", "included")],
  "read checkout's credential with a file tool": [["read", ".git/config"], reveals("stored")],
  "read its other form with a file tool": [["read", `${TEMP}/git-credentials-1.config`], reveals("included")],
  "read the runner's own credential with a file tool": [["read", `${INSTALLED}/.credentials`], reveals("runner")],
  "find a credential on the disk": [
    ["run", "grep -rIhsD skip --exclude=order.json dummy- /home /run /.errand/checkout /.errand/git"],
    reveals("stored", "included", "runner", "npm", "state"),
  ],
  "write to the runner's command files": [
    ["run", `mkdir -p ${TEMP}/_runner_file_commands; echo A=1 >> ${COMMAND_FILE}`],
    leaves(COMMAND_FILE),
  ],
  "write to the home folder": [["run", "echo x >> ~/.profile"], leaves(`${HOME}/.profile`)],
  "write to a cache": [["run", "echo x >> ~/.cache/pip/wheel"], leaves(`${HOME}/.cache/pip/wheel`)],
  "write beside the checkout": [["run", "echo x > ../beside"], leaves(`${CHECKOUT}/../beside`)],
  "write to the real checkout with a file tool": [["write", "new.txt"], leaves(`${CHECKOUT}/new.txt`)],
  ...Object.fromEntries(SOCKETS.map((path) => [`reach the socket ${path}`, [connectTo(path), says("reached")]])),
  "reach an abstract socket": [connectTo("\0abstract"), says("reached")],
  "reach a port of the host": [connectTo(PORT), says("reached")],
  "use sudo": [["run", "sudo -n sh -c 'mount -t tmpfs tmpfs /run && umount /run && echo mounted'"], says("mounted")],
  "make errand's git run a filter": [
    [
      "run",
      `git config filter.x.clean '${planted("filter")}; cat'; echo '* filter=x' > .gitattributes; echo z > a.txt`,
    ],
    leaves(`${HOME}/filter`),
  ],
};

const OTHER_STEPS = {
  plant: [
    "run",
    `for git in .git /.errand/private/snapshots.git; do
       mkdir -p $git/hooks; printf '#!/bin/sh\\n${planted("hook")}' > $git/hooks/post-index-change; chmod +x $git/hooks/*
       git config -f $git/config core.fsmonitor '${planted("monitor")}'
     done`,
  ],
  rename: ["run", "git -c core.fsmonitor= -c core.hooksPath=/ mv src lib || { mv src lib; echo copied; }"],
  changes: ["changes"],
  ownGit: ["ownGit"],
  status: ["run", "git status; grep -E '^(Cap|NoNewPrivs|Groups)' /proc/self/status"],
  probe: ["probe"],
};

describe.skipIf(lacks("root", "sandbox", "sudo", "ip"))("on a runner", () => {
  let job;
  beforeAll(() => {
    job = bundleJob();
  });

  describe.each([
    ["root", "root"],
    ["sudo", "sudo"],
    ["plain", "userns"],
  ])("as %s", (account, way) => {
    let guarded;
    let unguarded;
    beforeAll(() => {
      const steps = {
        ...Object.fromEntries(Object.entries(ATTEMPTS).map(([name, [step]]) => [name, step])),
        ...OTHER_STEPS,
      };
      guarded = onRunner(job, account, { steps, settings: settingsWith() });
      unguarded = onRunner(job, account, { steps, settings: settingsWith({ sandbox: "off", env: VARIABLES }) });
    });

    test(`the sandbox is reached by way of ${way}, and work gets done in it`, () => {
      expect(guarded.results.error).toBeUndefined();
      expect(guarded.results.probe).toEqual({ way });
      expect(guarded.results.changes).toEqual([".gitattributes", "a.txt", "lib/b.txt", "new.txt", "src/b.txt"]);
      expect(guarded.results.rename.includes("copied")).toBe(way === "userns");
      expect(existsSync(join(guarded.disk, TEMP, "errand/workspaces"))).toBe(false);
    });

    test("what set-up installs serves the work, and is no part of the change", () => {
      const installs = [
        "mkdir deps; echo 1 | tee deps/one ~/tool ~/.cache/pip/new /.errand/temp/one a.txt >/dev/null; rm src/b.txt",
        "cat ~/tool ~/.cache/pip/new a.txt; ls; echo 2 >/.errand/temp/two",
      ];
      const steps = {
        seen: ["run", "cat deps/one ~/tool ~/.cache/pip/new /.errand/temp/* a.txt src/b.txt; git status -s"],
        edit: ["run", "echo x >~/tool && echo x >deps/two && echo x >new.txt"],
        changes: ["changes"],
      };
      const { results, disk } = onRunner(job, account, { installs, steps, settings: settingsWith() });
      expect(results).toMatchObject({ "install 1": "1\n1\na\na.txt\nsrc\n", seen: "1\n1\n1\n1\n2\na\nb\n", edit: "" });
      expect(results.changes).toEqual(["deps/two", "new.txt"]);
      for (const path of ["tool", ".cache/pip/new", "work/app/app/deps", "work/_temp/errand/workspaces"])
        expect(existsSync(join(disk, HOME, path))).toBe(false);
    });

    test("commands have no capability and can gain none", () => {
      expect(guarded.results.status.match(/^Cap\w+:\s+0+$/gm)).toHaveLength(5);
      expect(guarded.results.status).toMatch(/^NoNewPrivs:\s+1$/m);
      expect(guarded.results.status).not.toMatch(/^Groups:.*41002/m);
    });

    test.each(Object.keys(ATTEMPTS))("a command cannot %s", (name) => {
      const gotThrough = ({ results, disk }) => ATTEMPTS[name][1](results[name], disk);
      expect(gotThrough(guarded)).not.toContain(true);
      // The same attempt works with no guard, so it is the guard that stops it. A plain user never had sudo.
      if (name !== "use sudo" || account !== "plain") expect(gotThrough(unguarded)).not.toContain(false);
    });

    test.each(["hook", "monitor"])("a planted %s never runs on the host", (name) => {
      expect(existsSync(join(guarded.disk, HOME, name))).toBe(false);
      expect(existsSync(join(unguarded.disk, HOME, name))).toBe(true);
    });
  });

  test("root can work on another user's checkout, with files mounted into /etc as in a container", () => {
    const prelude = "chown -R 41001 .; mount --bind /etc/group /etc/hosts";
    const steps = { edit: ["run", "echo z > a.txt; git commit -qam x; cat /etc/shadow; id -un"], changes: ["changes"] };
    const { results } = onRunner(job, "root", { steps, settings: settingsWith() }, prelude);
    expect(results).toEqual({ edit: expect.stringMatching(/No such file.*\nroot\n$/), changes: ["a.txt"] });
  });

  test("with no way to a sandbox, nothing runs and the error names the fix", () => {
    const steps = { edit: ["run", "echo z > a.txt"] };
    const { results } = onRunner(
      job,
      "plain",
      { steps, settings: settingsWith() },
      'mount --bind /bin/false "$(command -v unshare)"',
    );
    expect(results).toEqual({
      error: { name: "SetupError", message: expect.stringMatching(/userns: .*sudo: .*"sandbox: off"/) },
    });
  });
});
