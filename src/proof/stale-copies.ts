import { diffEntries } from "../git/trees.ts";
import type { Workspace } from "../sandbox/types.ts";
import { ABSENT } from "../git/edits.ts";
import { roleOf } from "./rows/roles.ts";
import type { ProverSettings } from "./types.ts";

const MOST_FILES = 200;
const TIMEOUT_MS = 30_000;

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
 * Changed Python files that the checks would import from a copy, as `pip install .` leaves one. Asked after the checks,
 * which may have installed the project again.
 */
export async function findStaleCopies(
  { repo, installed = repo.head, checks }: ProverSettings,
  workspace: Workspace,
  tree: string,
  signal: AbortSignal,
): Promise<string[]> {
  const changed = (installed ? await diffEntries(repo, installed, tree) : [])
    .filter(({ path, before }) => path.endsWith(".py") && before.mode !== ABSENT && roleOf(path) === "source")
    .slice(0, MOST_FILES);
  if (changed.length === 0) return [];
  const env = {
    SEARCH,
    CHANGED: JSON.stringify(changed.map(({ path, before }) => [path, before.id])),
    HERE_FIRST: checks.some((check) => /\bpython[\d.]* (-\w+ )*-m /.test(check)) ? "yes" : "",
  };
  const { output } = await workspace.run('python3 -c "$SEARCH"', {
    timeoutMs: TIMEOUT_MS,
    signal,
    env,
  });
  return [...output.text.matchAll(/stale (\d+)/g)].flatMap(([, index]) => changed[Number(index)]?.path ?? []);
}
