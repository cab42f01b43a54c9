// A repository's recent commits, with what an honest model would say about each.
import { changedDependencies } from "../../src/checks/setup/dependencies.ts";
import { changedFiles } from "../../src/git/trees.ts";
import { parsePolicy } from "../../src/policy/parse.ts";
import { protectedBy } from "../../src/policy/paths.ts";
import { composeTrees } from "../../src/proof/trees/compose.ts";
import { isDocument, roleOf } from "../../src/proof/trees/roles.ts";

const PROGRAM = /\.([cm]?[jt]sx?|py|go|rs|rb|java|kt|c|cc|cpp|cs|php|swift|exs?)$/;

/** The first that fits a title is its kind. */
const KINDS = [
  ["docs", /^(docs?|document)\b|\b(typos?|comments?$|documentation|docstrings?)\b/i],
  ["chore", /^(chore|build|ci|style|release|bump)\b|^v?\d+\.\d+|\b(lint\w*|clippy|mypy|pre-commit|version|msrv)\b/i],
  ["refactor", /^(refactor|perf|optimi[sz]e|faster)\b/i],
  ["fix", /^fix\b/i],
  ["feature", /^feat\b|(^|: )(add|allow|support|implement|introduce|expose)\b/i],
  ["fix", /\b(fix(e[sd])?|bug|prevent|avoid|correct|incorrect|handle|honou?r|keep|escape|revert|crash|regression)\b/i],
];

/** The commits that change a program or its tests, newest first. A merge counts as one. */
export async function* recentCommits(repo) {
  const isProtected = protectedBy(parsePolicy(undefined, ".github/errand.yml"));
  const log = await repo.git(["log", "--first-parent", "--max-count=2000", "--format=%H %P%n%B%x00", repo.head]);
  for (const entry of log.split("\0").slice(0, -1)) {
    const [ids, ...lines] = entry.split("\n").filter((line) => line.trim());
    const [commit, parent] = ids.trim().split(" ");
    if (!parent) return;
    const files = await changedFiles(repo, parent, commit);
    const code = files.filter(({ path }) => PROGRAM.test(path) && roleOf(path) === "source" && !isDocument(path));
    const tree = `${commit}^{tree}`;
    const { summary, trees } = await composeTrees({ repo, base: parent, tree, commands: [], workingDirectory: "." });
    if (code.length === 0 && summary.tests.length === 0) continue;

    const title = (lines.find((line) => !line.startsWith("Merge ")) ?? lines[0]).trim();
    const hasTests = summary.tests.length > 0;
    const named = KINDS.find(([, words]) => words.test(title))?.[0];
    const kind = code.length === 0 ? "test" : (named ?? (hasTests ? "feature" : "refactor"));
    const rewritten = summary.tests.filter(({ path }) => files.find((file) => file.path === path)?.removed !== 0);
    const excluded =
      (files.some(({ path }) => isProtected(path)) && "It changes a protected file") ||
      ((await changedDependencies(repo, parent, commit)).length > 0 && "It changes dependencies") ||
      ((kind === "fix" || kind === "feature") && !hasTests && "It is a fix or a feature with no test") ||
      undefined;
    const changed_tests = rewritten.map(({ path }) => ({ name: path, why: title }));
    const finish = { outcome: "done", kind, title, changed_tests };
    yield { commit, parent, title, code, tests: summary.tests, newTests: trees.newTests, finish, excluded };
  }
}
