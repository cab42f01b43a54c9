import { isPartialClone } from "../git/repository.ts";
import { changedFiles, inProject } from "../git/trees.ts";
import type { ChangedFile, Repository } from "../git/types.ts";
import { composeTrees } from "./trees/compose.ts";
import { isDocument, roleOf } from "./trees/roles.ts";

/** A change that landed on a branch: a commit, or a merge with all that it brought in. */
export interface PastChange {
  commit: string;
  /** The branch's tip before it. */
  parent: string;
  title: string;
  /** For a merge, followed by the messages of the merged commits. */
  message: string;
  /** How many commits it brought in. */
  commits: number;
  files: ChangedFile[];
  /** Those of them that are neither tests, settings nor documents. */
  code: ChangedFile[];
}

const PAGE = 200;
/** The subjects that git, GitHub and Gitea give to a merge. */
const MERGE_SUBJECT = /^Merge (pull request|(remote-tracking )?branch|commit|tag|[\da-f]{7,} into) /;

/**
 * The changes to both code and tests in a folder, newest first. Only first parents are followed, so both sides of each
 * change were once the branch's tip. In a partial clone, changes to files that were never fetched are passed over.
 */
export async function* changesWithTests(repo: Repository, tip: string, folder = "."): AsyncGenerator<PastChange> {
  const isInFolder = ({ path }: ChangedFile): boolean => folder === "." || path.startsWith(`${folder}/`);
  const role = ({ path }: ChangedFile): string => (isDocument(path) ? "document" : roleOf(inProject(path, folder)));
  for await (const { commit, parents, message } of firstParents(repo, tip)) {
    const [parent, merged] = parents;
    if (!parent) return;
    const files = await changedFiles(repo, parent, commit).catch((error: unknown) => {
      if (!isPartialClone(repo)) throw error;
      return [];
    });
    const own = files.filter(isInFolder);
    const code = own.filter((file) => role(file) === "source");
    if (code.length === 0) continue;
    if (!own.some((file) => role(file) === "test" || role(file) === "support")) {
      // Rust keeps its tests beside the code.
      if (!code.some(({ path }) => path.endsWith(".rs"))) continue;
      const { summary } = await composeTrees({
        repo,
        base: parent,
        tree: commit,
        commands: [],
        workingDirectory: folder,
      });
      if (summary.tests.length === 0) continue;
    }
    const inner = merged ? await log(repo, ["--no-merges", "--reverse", `${parent}..${commit}`]) : [];
    const whole = [...new Set([message, ...inner.map((one) => one.message)])].join("\n\n");
    const lines = whole.split("\n").filter((line) => line.trim());
    const title = (lines.find((line) => !MERGE_SUBJECT.test(line)) ?? lines[0] ?? "").trim();
    yield { commit, parent, title, message: whole, commits: inner.length || 1, files, code };
  }
}

interface Logged {
  commit: string;
  parents: string[];
  message: string;
}

async function* firstParents(repo: Repository, tip: string): AsyncGenerator<Logged> {
  for (let next: string | undefined = tip; next;) {
    const page = await log(repo, ["--first-parent", `--max-count=${PAGE}`, next]);
    yield* page;
    next = page.at(-1)?.parents[0];
  }
}

async function log(repo: Repository, range: string[]): Promise<Logged[]> {
  const text = await repo.git(["log", "--no-show-signature", "--encoding=UTF-8", "--format=%H %P%n%B%x00", ...range]);
  return text
    .split("\0")
    .slice(0, -1)
    .map((entry) => {
      const [ids = "", ...lines] = entry.trim().split(/\r?\n/);
      const [commit = "", ...parents] = ids.trim().split(" ");
      return { commit, parents, message: lines.join("\n") };
    });
}
