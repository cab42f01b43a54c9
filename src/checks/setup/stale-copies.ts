import { ABSENT, diffEntries } from "../../git/trees.ts";
import type { Repository } from "../../git/types.ts";
import type { JobShell, Limit } from "../job.ts";
import type { Check } from "../types.ts";

const MAX_FILES = 200;
const TESTS = /(^|\/)(tests?\/|(test_[^/]*|[^/]*_test|conftest|setup|noxfile)\.py$)/;

/** Prints the index of each changed file whose name Python would resolve to the old content. */
const SEARCH = String.raw`
import sys
folders = [folder for folder in sys.path if folder]
sys.path[:] = folders
import hashlib, json, os, re

def read(path):
    return open(path, "rb").read() if os.path.isfile(path) else None

if os.environ["HERE_FIRST"]:
    folders.insert(0, ".")
for settings in ("pyproject.toml", "pytest.ini", "setup.cfg", "tox.ini"):
    for value in re.findall(rb"(?m)^pythonpath *=(.*(?:\r?\n[ \t].*)*)", read(settings) or b""):
        folders[:0] = re.findall(r"[\w./-]+", value.decode("latin1"))

for index, (path, old) in enumerate(json.loads(os.environ["CHANGED"])):
    parts = path.split("/")
    for start in range(len(parts)):
        copies = (read(os.path.join(folder, *parts[start:])) for folder in folders)
        copy = next((copy for copy in copies if copy is not None), None)
        if copy is not None and hashlib.sha1(b"blob %d\0" % len(copy) + copy).hexdigest() == old:
            print("stale", index, end=" ")
            break
`;

/**
 * Changed Python files that the checks would import from a copy, as `pip install .` leaves one. It is asked after the
 * checks, which may have installed the project again.
 */
export async function findStaleCopies(
  { repo, installed, tree }: { repo: Repository; installed: string; tree: string },
  shell: JobShell,
  checks: Check[],
  limit: Limit,
): Promise<string[]> {
  // tox, nox and Hatch install the tree into environments of their own.
  const check = checks.findLast(({ run, kind }) => kind === "test" && !/\b(tox|nox|hatch)\b/.test(run));
  const changed = (check ? await diffEntries(repo, installed, tree) : [])
    .filter(({ path, before }) => path.endsWith(".py") && before.mode !== ABSENT && !TESTS.test(path))
    .slice(0, MAX_FILES);
  if (!check || changed.length === 0) return [];
  const env = {
    ...check.env,
    SEARCH,
    CHANGED: JSON.stringify(changed.map(({ path, before }) => [path, before.id])),
    HERE_FIRST: /\bpython[\d.]* (-\w+ )*-m /.test(check.run) ? "yes" : "",
  };
  const run = `${pythonOf(check.run)} -c "$SEARCH"`;
  const { output } = await shell.workspace.run(...(await shell.commandOf({ run, cwd: check.cwd, env }, limit)));
  return [...output.text.matchAll(/stale (\d+)/g)].flatMap(([, index]) => changed[Number(index)]?.path ?? []);
}

/** The interpreter that a check uses. A stale copy in any other does not matter to the check. */
function pythonOf(command: string): string {
  const manager = /\b(uv|poetry|pdm|pipenv) run\b/.exec(command)?.[1];
  if (manager) return `${manager} run ${manager === "uv" ? "--no-sync " : ""}python`;
  const folder = /(?:^|\s)([\w./-]*env\/bin)\/\w/.exec(command)?.[1];
  return folder
    ? `${folder}/python`
    : '"$(test -x .venv/bin/python -a -f uv.lock && echo .venv/bin/python || echo python3)"';
}
