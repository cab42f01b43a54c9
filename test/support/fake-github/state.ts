import { join } from "node:path";
import { commitFiles, git, makeRepo, tempDir } from "../repo.ts";

export const BOT = "github-actions[bot]";
const REPOSITORY_ID = 1000;

/** What the fake holds, in the shapes that GitHub sends, and what people can do to it. */
export function createState({ url, owner, repo, files, source, defaultBranch }) {
  const root = tempDir();
  const bare = join(root, owner, `${repo}.git`);
  const settings = ["uploadpack.allowFilter=true", "http.receivepack=true", "receive.autogc=false"];
  git(root, "clone", "-q", "--bare", ...settings.map((one) => `--config=${one}`), source ?? makeRepo(files), bare);
  if (source || defaultBranch !== "main") git(bare, "branch", "-M", defaultBranch);

  const page = `${url}/${owner}/${repo}`;
  const byNumber = new Map();
  const labelIds = new Map();
  let lastId = 100;
  let clock = Date.parse("2026-01-01T00:00:00Z");
  let clone;

  const state = {
    root,
    /** The bare repository behind the remote. */
    bare,
    repository: {
      id: REPOSITORY_ID,
      name: repo,
      full_name: `${owner}/${repo}`,
      default_branch: defaultBranch,
      owner: { login: owner },
      html_url: page,
    },
    /** By login. Anyone else may read; null answers 404. */
    permissions: { maintainer: "admin", colleague: "write" },
    /** Issues and pull requests. `labels` holds `{ id, name }`. */
    issues: [],
    /** Each has the `number` of its issue or pull request. */
    comments: [],
    reviews: [],
    reviewComments: [],
    /** `{ kind: "issue" | "comment" | "review_comment", id, content }`. */
    reactions: [],
    runs: [],
    /** What other services reported, by commit. */
    statuses: {},
    checkRuns: {},
    /** Commits made through the git data API with no author, which GitHub signs. */
    signed: [],
    get pulls() {
      return state.issues.filter((issue) => issue.head);
    },

    nextId: () => ++lastId,
    /** Every happening is ten seconds after the last. */
    now: () => new Date((clock += 10_000)).toISOString().replace(".000", ""),
    account: (login) => ({ login, id: 7, type: login.endsWith("[bot]") || login === "Copilot" ? "Bot" : "User" }),
    issue: (number) => byNumber.get(Number(number)),
    commentsOn: (number) => state.comments.filter((comment) => comment.number === Number(number)),

    addIssue({
      title = "Something is wrong",
      body = "Please mend it.",
      author = "maintainer",
      labels = [],
      ...rest
    } = {}) {
      const number = rest.number ?? state.issues.length + 1;
      const issue = {
        ...writing(author, body),
        number,
        node_id: `node-${number}`,
        title,
        state: "open",
        html_url: `${page}/issues/${number}`,
        labels: [],
        events: [],
        ...rest,
      };
      state.issues.push(issue);
      byNumber.set(number, issue);
      for (const name of labels) state.addLabel(number, name);
      return issue;
    },
    /** The branch `head` must exist, unless `fork` is set. */
    addPull({ head, base = defaultBranch, fork = false, draft = false, title = "A change", ...rest }) {
      const pull = state.addIssue({ title, ...rest });
      return Object.assign(pull, {
        html_url: `${page}/pull/${pull.number}`,
        pull_request: {},
        draft,
        merged_at: null,
        requested_reviewers: [],
        requested_teams: [],
        head: { ref: head, sha: state.tip(fork ? base : head), repo: { id: fork ? 2000 : REPOSITORY_ID } },
        base: { ref: base, sha: state.tip(base), repo: { id: REPOSITORY_ID } },
      });
    },
    /** A pull request with its branches' tips as they are now. */
    current(pull) {
      if (pull.head && pull.state === "open" && pull.head.repo?.id === REPOSITORY_ID)
        pull.head.sha = state.tip(pull.head.ref) ?? pull.head.sha;
      return pull;
    },
    addLabel(number, name, by = "maintainer") {
      if (!labelIds.has(name)) labelIds.set(name, state.nextId());
      const label = { id: labelIds.get(name), name };
      const issue = state.issue(number);
      issue.labels = [...issue.labels.filter((other) => other.name !== name), label];
      happen(issue, by, { event: "labeled", label });
      return label;
    },
    editIssue(number, { title, body }) {
      const issue = state.issue(number);
      if (body !== undefined) Object.assign(issue, { body, lastEditedAt: (issue.updated_at = state.now()) });
      if (title !== undefined) happen(Object.assign(issue, { title }), issue.user.login, { event: "renamed" });
    },
    addComment(number, body, author = "maintainer") {
      const comment = { ...writing(author, body), number };
      comment.html_url = `${page}/issues/${number}#issuecomment-${comment.id}`;
      state.comments.push(comment);
      state.issue(number).updated_at = comment.created_at;
      return comment;
    },
    editComment: (comment, body) => Object.assign(comment, { body, updated_at: state.now() }),
    /** `comments` are `{ path, line, body, diff_hunk?, in_reply_to_id? }`. */
    addReview(number, { body = "", author = "maintainer", comments = [], verdict = "COMMENTED" }) {
      const id = state.nextId();
      const inline = comments.map((comment) => ({
        ...writing(author, comment.body),
        number,
        pull_request_review_id: id,
        diff_hunk: "@@ -1 +1 @@",
        ...comment,
      }));
      const review = { id, number, user: state.account(author), body, state: verdict, submitted_at: state.now() };
      state.reviewComments.push(...inline);
      state.reviews.push(review);
      return review;
    },
    closePull(number) {
      state.current(state.issue(number)).state = "closed";
    },
    /** Merges as the button does, and keeps the branch. */
    mergePull(number, { squash = false } = {}) {
      const pull = state.current(state.issue(number));
      const dir = workOn(pull.base.ref);
      git(dir, "merge", "-q", squash ? "--squash" : "--no-ff", "--no-commit", pull.head.sha);
      git(dir, "commit", "-q", "-m", pull.title);
      git(dir, "push", "-q", "origin", `HEAD:refs/heads/${pull.base.ref}`);
      Object.assign(pull, { state: "closed", merged_at: state.now() });
    },
    /** A workflow run. `jobs` are `{ name, conclusion, log, steps? }`. */
    addRun({
      branch = defaultBranch,
      actor = "maintainer",
      conclusion = "failure",
      fork = false,
      jobs = [],
      ...rest
    } = {}) {
      const run = {
        id: state.nextId(),
        name: "CI",
        event: "push",
        status: "completed",
        conclusion,
        run_attempt: 1,
        created_at: state.now(),
        head_branch: branch,
        head_sha: state.tip(branch),
        actor: state.account(actor),
        repository: { id: REPOSITORY_ID },
        head_repository: { id: fork ? 2000 : REPOSITORY_ID },
        jobs: jobs.map((job) => ({ id: state.nextId(), status: "completed", conclusion: "failure", ...job })),
        ...rest,
      };
      state.runs.push(run);
      return run;
    },

    /** Undefined when there is no such branch. */
    tip: (branch) =>
      git(bare, "for-each-ref", "--format=%(objectname) %(refname)", `refs/heads/${branch}`)
        .split("\n")
        .find((line) => line.endsWith(` refs/heads/${branch}`))
        ?.split(" ")[0],
    /** A file's text at a branch or commit, without its final newline. */
    read: (ref, path) => git(bare, "show", `${ref}:${path}`),
    /** A person pushes a commit. A new branch starts at `from`. */
    push(branch, changes, { message, from = defaultBranch } = {}) {
      const dir = workOn(state.tip(branch) ? branch : from);
      const commit = commitFiles(dir, changes, message);
      git(dir, "push", "-q", "origin", `HEAD:refs/heads/${branch}`);
      return commit;
    },
    /** A checkout as actions/checkout leaves it. `depth` 0 is a full clone; `sparse` lists folders. */
    checkout({ ref = defaultBranch, depth = 1, detach = false, sparse, dir = join(tempDir(), repo) } = {}) {
      const flags = [...(depth > 0 ? [`--depth=${depth}`] : []), ...(sparse ? ["--filter=blob:none", "--sparse"] : [])];
      git(root, "clone", "-q", "--template=", "--branch", ref, ...flags, `file://${bare}`, dir);
      if (sparse) git(dir, "sparse-checkout", "set", ...sparse);
      if (detach) git(dir, "checkout", "-q", "--detach");
      git(dir, "remote", "set-url", "origin", page);
      return dir;
    },
  };

  function writing(author, body) {
    const at = state.now();
    return { id: state.nextId(), user: state.account(author), body, created_at: at, updated_at: at };
  }

  function happen(issue, by, event) {
    issue.updated_at = state.now();
    issue.events.push({ id: state.nextId(), actor: state.account(by), created_at: issue.updated_at, ...event });
  }

  /** A person's own clone, on that branch or commit. */
  function workOn(ref) {
    if (!clone) git(root, "clone", "-q", "--shared", bare, (clone = join(root, "clone")));
    git(clone, "checkout", "-q", "--detach", state.tip(ref) ?? ref);
    return clone;
  }

  return state;
}
