import { execFileSync } from "node:child_process";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { git } from "../repo.ts";

const REPO = "/repos/{owner}/{repo}";
const MAX_BODY = 65_536;

/** Thrown by a route to answer with an error. */
export class Refusal extends Error {
  constructor(status, message, errors) {
    super(message);
    Object.assign(this, { status, errors });
  }
}

/** `[route, the token's right that it needs, handler]`. A handler gives `[status, body, headers?]`; lists are paged. */
export function restRoutes(github) {
  return [
    ...peopleRoutes(github),
    ...issueRoutes(github),
    ...pullRoutes(github),
    ...gitDataRoutes(github),
    ...runRoutes(github),
  ];
}

function peopleRoutes(github) {
  return [
    [
      "GET /user",
      null,
      () =>
        github.token.startsWith("ghs_")
          ? refuse(403, "Resource not accessible by integration")
          : [200, { ...github.account(github.login), private_gists: 0 }],
    ],
    [`GET ${REPO}`, null, () => [200, github.repository]],
    [
      `GET ${REPO}/collaborators/{username}/permission`,
      null,
      ({ params: { username } }) => {
        const role = github.permissions[username] === undefined ? "read" : github.permissions[username];
        if (role === null || username === "Copilot") refuse(404, `${username} is not a user`);
        return [200, { permission: { maintain: "write", triage: "read" }[role] ?? role, role_name: role }];
      },
    ],
    [
      `GET ${REPO}/collaborators`,
      null,
      () => [
        200,
        Object.entries(github.permissions)
          .filter(([, role]) => role)
          .map(([login, role]) => ({
            ...github.account(login),
            role_name: role,
            permissions: { pull: true, push: ["admin", "maintain", "write"].includes(role), admin: role === "admin" },
          })),
      ],
    ],
  ];
}

function issueRoutes(github) {
  const issueOf = ({ issue_number }) => found(github.issue(issue_number));
  const commentOf = ({ comment_id }) => found(github.comments.find((comment) => comment.id === Number(comment_id)));
  const rendered = (item, headers) => (headers.accept?.includes("full") ? item : { ...item, body_html: undefined });
  const asIssue = ({ head: _head, base: _base, events: _events, ...issue }) => issue;
  const react = (kind, id, { content }) => {
    github.reactions.push({ kind, id, content });
    return [201, { id: github.nextId(), content }];
  };
  return [
    [
      `GET ${REPO}/issues`,
      "issues",
      ({ query: { labels, state = "open", direction = "desc" } }) => {
        const has = (issue, name) => issue.labels.some((label) => label.name.toLowerCase() === name.toLowerCase());
        const issues = github.issues.filter(
          (issue) =>
            [issue.state, "all"].includes(state) && (labels?.split(",") ?? []).every((name) => has(issue, name)),
        );
        return [200, (direction === "asc" ? issues : issues.toReversed()).map(asIssue)];
      },
    ],
    [
      `GET ${REPO}/issues/{issue_number}`,
      "issues",
      ({ params, headers }) => [200, rendered(asIssue(issueOf(params)), headers)],
    ],
    [
      "GET /search/issues",
      "issues",
      ({ query: { q } }) => {
        const words = [...q.matchAll(/"([^"]*)"/g)].map(([, word]) => word);
        if (words.length > 6) refuse(422, "More than five AND / OR / NOT operators were used.");
        if (words.join(" ").length > 256) refuse(422, "The search is longer than 256 characters.");
        if (!/(^| )is:issue /.test(q)) refuse(422, "Query must include 'is:issue' or 'is:pull-request'");
        const items = github.issues
          .filter(
            ({ head, title, body }) => !head && words.some((word) => `${title} ${body}`.toLowerCase().includes(word)),
          )
          .map((issue) => ({
            ...asIssue(issue),
            repository_url: `${github.apiUrl}/repos/${github.owner}/${github.repo}`,
          }));
        return [200, { total_count: items.length, incomplete_results: false, items }];
      },
    ],
    [`GET ${REPO}/issues/{issue_number}/events`, "issues", ({ params }) => [200, issueOf(params).events]],
    [
      `GET ${REPO}/issues/{issue_number}/comments`,
      "issues",
      ({ params, headers }) => [
        200,
        github.commentsOn(issueOf(params).number).map((comment) => rendered(comment, headers)),
      ],
    ],
    [
      `POST ${REPO}/issues/{issue_number}/comments`,
      "issues",
      ({ params, body }) => [201, github.addComment(issueOf(params).number, bounded(body.body), github.login)],
    ],
    [
      `GET ${REPO}/issues/comments/{comment_id}`,
      "issues",
      ({ params, headers }) => [200, rendered(commentOf(params), headers)],
    ],
    [
      `PATCH ${REPO}/issues/comments/{comment_id}`,
      "issues",
      ({ params, body }) => [200, github.editComment(commentOf(params), bounded(body.body))],
    ],
    [
      `DELETE ${REPO}/issues/comments/{comment_id}`,
      "issues",
      ({ params }) => {
        github.comments.splice(github.comments.indexOf(commentOf(params)), 1);
        return [204];
      },
    ],
    [
      `POST ${REPO}/issues/{issue_number}/reactions`,
      "issues",
      ({ params, body }) => react("issue", issueOf(params).number, body),
    ],
    [
      `POST ${REPO}/issues/comments/{comment_id}/reactions`,
      "issues",
      ({ params, body }) => react("comment", commentOf(params).id, body),
    ],
    [
      `POST ${REPO}/pulls/comments/{comment_id}/reactions`,
      "pull-requests",
      ({ params, body }) => react("review_comment", Number(params.comment_id), body),
    ],
    [
      `POST ${REPO}/issues/{issue_number}/labels`,
      "issues",
      ({ params, body }) => {
        for (const label of body.labels ?? body)
          github.addLabel(issueOf(params).number, label.name ?? label, github.login);
        return [200, issueOf(params).labels];
      },
    ],
    [
      `DELETE ${REPO}/issues/{issue_number}/labels/{name}`,
      "issues",
      ({ params }) => {
        const issue = issueOf(params);
        const gone =
          issue.labels.find((label) => label.name.toLowerCase() === params.name.toLowerCase()) ??
          refuse(404, "Label does not exist");
        issue.labels = issue.labels.filter((label) => label !== gone);
        return [200, issue.labels];
      },
    ],
  ];
}

function pullRoutes(github) {
  const pullOf = ({ pull_number }) =>
    github.current(found(github.pulls.find((pull) => pull.number === Number(pull_number))));
  const on = (list, params) => list.filter((item) => item.number === Number(params.pull_number));
  const invalid = (error) => refuse(422, "Validation Failed", [{ resource: "PullRequest", code: "custom", ...error }]);
  return [
    [
      `GET ${REPO}/pulls`,
      "pull-requests",
      ({ query: { state = "open", head, base } }) => {
        // GitHub ignores a head that does not name its owner.
        const matches = (pull) =>
          !head?.includes(":") ||
          (pull.head.repo.id === github.repository.id && head === `${github.owner}:${pull.head.ref}`);
        const pulls = github.pulls.filter(
          (pull) => [pull.state, "all"].includes(state) && matches(pull) && (!base || base === pull.base.ref),
        );
        return [200, pulls.toReversed().map(github.current)];
      },
    ],
    [`GET ${REPO}/pulls/{pull_number}`, "pull-requests", ({ params }) => [200, pullOf(params)]],
    [
      `POST ${REPO}/pulls`,
      "pull-requests",
      ({ body: { title, body = null, base, draft, ...rest } }) => {
        const head = rest.head.split(":").at(-1);
        if (!github.mayOpenPullRequests)
          refuse(403, "GitHub Actions is not permitted to create or approve pull requests.");
        for (const [field, branch] of Object.entries({ head, base }))
          if (!github.tip(branch)) invalid({ field, code: "invalid" });
        if (github.pulls.some((pull) => pull.state === "open" && pull.head.ref === head && pull.base.ref === base))
          invalid({ message: `A pull request already exists for ${github.owner}:${head}.` });
        if (git(github.bare, "rev-list", "-1", `${github.tip(base)}..${github.tip(head)}`) === "")
          invalid({ message: `No commits between ${base} and ${head}` });
        if (!title || title.length > 256) invalid({ field: "title", code: "invalid" });
        return [201, github.addPull({ head, base, draft, title, body: bounded(body), author: github.login })];
      },
    ],
    [
      `PATCH ${REPO}/pulls/{pull_number}`,
      "pull-requests",
      ({ params, body: { base: _base, ...changes } }) => {
        bounded(changes.body);
        return [200, Object.assign(pullOf(params), changes, { updated_at: github.now() })];
      },
    ],
    [`GET ${REPO}/pulls/{pull_number}/reviews`, "pull-requests", ({ params }) => [200, on(github.reviews, params)]],
    [
      `POST ${REPO}/pulls/{pull_number}/reviews`,
      "pull-requests",
      ({ params, body: { body, comments = [], commit_id, event } }) => {
        const { number, base } = pullOf(params);
        if (event === "COMMENT" && !body) refuse(422, "A review of the kind COMMENT needs a body");
        if (on(github.reviews, params).some(({ state, user }) => state === "PENDING" && user.login === github.login))
          refuse(422, "User can only have one pending review per pull request");
        for (const { path, line, start_line = line, body: text } of comments) {
          // With a path, git would show a renamed file as new.
          const files = git(
            github.bare,
            "-c",
            "core.quotePath=false",
            "diff",
            "-M",
            `${github.tip(base.ref)}...${commit_id}`,
          ).split(/^diff --git /m);
          const file = files.find((patch) => patch.split("\n", 1)[0].endsWith(` b/${path}`)) ?? "";
          const hunks = file.matchAll(/^@@ \S+ \+(\d+)(?:,(\d+))?/gm);
          if (![...hunks].some(([, from, count = 1]) => from <= start_line && line < Number(from) + Number(count)))
            refuse(422, "Line could not be resolved");
          bounded(text);
        }
        const verdict = { COMMENT: "COMMENTED", APPROVE: "APPROVED" }[event];
        const review = github.addReview(number, { body: bounded(body), author: github.login, comments, verdict });
        return [200, Object.assign(review, { commit_id })];
      },
    ],
    [
      `GET ${REPO}/pulls/{pull_number}/comments`,
      "pull-requests",
      ({ params }) => [200, on(github.reviewComments, params)],
    ],
    [
      `POST ${REPO}/pulls/{pull_number}/comments/{comment_id}/replies`,
      "pull-requests",
      ({ params, body }) => {
        const first = github.reviewComments.find(
          ({ id, in_reply_to_id }) => id === Number(params.comment_id) && !in_reply_to_id,
        );
        const reply = { path: found(first).path, line: first.line, in_reply_to_id: first.id, body: bounded(body.body) };
        github.addReview(first.number, { author: github.login, comments: [reply] });
        return [201, github.reviewComments.at(-1)];
      },
    ],
    [
      `POST ${REPO}/pulls/{pull_number}/requested_reviewers`,
      "pull-requests",
      ({ params, body: { reviewers = [], team_reviewers = [] } }) => {
        const pull = pullOf(params);
        if (reviewers.includes(pull.user.login)) refuse(422, "Review cannot be requested from pull request author.");
        if (reviewers.some((login) => !github.permissions[login]))
          refuse(422, "Reviews may only be requested from collaborators.");
        pull.requested_reviewers.push(...reviewers.map(github.account));
        pull.requested_teams.push(...team_reviewers.map((slug) => ({ slug })));
        return [201, pull];
      },
    ],
  ];
}

function gitDataRoutes(github) {
  const plumb = (args, input, env) => {
    try {
      return execFileSync("git", args, { cwd: github.bare, input, env: { ...process.env, ...env }, stdio: "pipe" })
        .toString()
        .trim();
    } catch (error) {
      return refuse(422, error.stderr.toString());
    }
  };
  const store = (bytes) => plumb(["hash-object", "-w", "--stdin"], bytes);
  const asRef = (ref) => ({ ref, object: { type: "commit", sha: plumb(["rev-parse", ref]) } });
  const branchOf = ({ ref }) => github.tip(ref.replace(/^heads\//, ""));
  return [
    [
      `GET ${REPO}/commits`,
      "contents",
      ({ query }) => {
        const commits = plumb(["log", "-30", "-z", "--format=%H%n%P%n%an%n%B", query.sha]).split("\0").filter(Boolean);
        const asCommit = ([sha, parents, name, ...message]) => ({
          sha,
          parents: parents
            .split(" ")
            .filter(Boolean)
            .map((parent) => ({ sha: parent })),
          commit: { message: message.join("\n").trim(), author: { name } },
        });
        return [200, commits.map((commit) => asCommit(commit.split("\n")))];
      },
    ],
    [
      `POST ${REPO}/git/blobs`,
      "contents",
      ({ body }) => [201, { sha: store(Buffer.from(body.content, body.encoding ?? "utf-8")) }],
    ],
    [
      `POST ${REPO}/git/trees`,
      "contents",
      ({ body }) => {
        const env = { GIT_INDEX_FILE: join(github.root, "index") };
        rmSync(env.GIT_INDEX_FILE, { force: true });
        plumb(["read-tree", body.base_tree ?? "--empty"], "", env);
        const lines = body.tree.map(({ path, mode, sha, content }) =>
          sha === null ? `0 ${"0".repeat(40)}\t${path}\0` : `${mode} ${sha ?? store(content)}\t${path}\0`,
        );
        plumb(["update-index", "-z", "--index-info"], lines.join(""), env);
        return [201, { sha: plumb(["write-tree"], "", env) }];
      },
    ],
    [
      `POST ${REPO}/git/commits`,
      "contents",
      ({ body: { message, tree, parents = [], author, committer } }) => {
        const verified = !author && !committer && github.login.endsWith("[bot]");
        const by = author ?? { name: github.login, email: `41898282+${github.login}@users.noreply.github.com` };
        const via = committer ?? (verified ? { name: "GitHub", email: "noreply@github.com" } : by);
        const env = {
          GIT_AUTHOR_NAME: by.name,
          GIT_AUTHOR_EMAIL: by.email,
          GIT_COMMITTER_NAME: via.name,
          GIT_COMMITTER_EMAIL: via.email,
        };
        const sha = plumb(
          ["commit-tree", "--no-gpg-sign", tree, ...parents.flatMap((parent) => ["-p", parent])],
          message,
          env,
        );
        if (verified) github.signed.push(sha);
        return [
          201,
          {
            sha,
            message,
            tree: { sha: tree },
            parents: parents.map((parent) => ({ sha: parent })),
            verification: { verified, reason: verified ? "valid" : "unsigned" },
          },
        ];
      },
    ],
    [
      `GET ${REPO}/git/ref/{ref}`,
      "contents",
      ({ params }) => found(branchOf(params)) && [200, asRef(`refs/${params.ref}`)],
    ],
    [
      `POST ${REPO}/git/refs`,
      "contents",
      ({ body: { ref, sha } }) => {
        if (github.tip(ref.replace("refs/heads/", ""))) refuse(422, "Reference already exists");
        plumb(["update-ref", ref, sha]);
        return [201, asRef(ref)];
      },
    ],
    [
      `PATCH ${REPO}/git/refs/{ref}`,
      "contents",
      ({ params, body: { sha, force } }) => {
        const old = branchOf(params) ?? refuse(422, "Reference does not exist");
        if (!force && plumb(["rev-list", "-1", `${sha}..${old}`]) !== "") refuse(422, "Update is not a fast forward");
        plumb(["update-ref", `refs/${params.ref}`, sha]);
        return [200, asRef(`refs/${params.ref}`)];
      },
    ],
    [
      `DELETE ${REPO}/git/refs/{ref}`,
      "contents",
      ({ params }) => {
        plumb(["update-ref", "-d", `refs/${params.ref}`, branchOf(params) ?? refuse(422, "Reference does not exist")]);
        return [204];
      },
    ],
  ];
}

function runRoutes(github) {
  const runOf = ({ run_id }) => found(github.runs.find((run) => run.id === Number(run_id)));
  return [
    [
      `GET ${REPO}/actions/runs`,
      "actions",
      ({ query }) => {
        const runs = github.runs.filter(({ head_sha }) => head_sha === query.head_sha).toReversed();
        return [200, { total_count: runs.length, workflow_runs: runs.map((run) => ({ ...run, jobs: undefined })) }];
      },
    ],
    [
      `GET ${REPO}/commits/{ref}/status`,
      "statuses",
      ({ params }) => [200, { statuses: github.statuses[params.ref] ?? [] }],
    ],
    [
      `GET ${REPO}/commits/{ref}/check-runs`,
      "checks",
      ({ params }) => [200, { check_runs: github.checkRuns[params.ref] ?? [] }],
    ],
    [`GET ${REPO}/actions/runs/{run_id}`, "actions", ({ params }) => [200, { ...runOf(params), jobs: undefined }]],
    [
      `GET ${REPO}/actions/runs/{run_id}/jobs`,
      "actions",
      ({ params }) => [
        200,
        { total_count: runOf(params).jobs.length, jobs: runOf(params).jobs.map(({ log: _log, ...job }) => job) },
      ],
    ],
    [
      `GET ${REPO}/actions/jobs/{job_id}/logs`,
      "actions",
      ({ params }) => {
        const job = found(github.runs.flatMap((run) => run.jobs).find(({ id }) => id === Number(params.job_id)));
        return [
          302,
          undefined,
          { location: github.store(`logs/${job.id}`, job.log ?? refuse(410, "Gone"), "text/plain") },
        ];
      },
    ],
  ];
}

/** Answers the few queries that errand makes, told apart by the fields that they name. */
export function answerGraphql(github, { query, variables }) {
  const nodeOf = (id) => github.issues.find((issue) => issue.node_id === id);
  const mutation = /markPullRequestReadyForReview|convertPullRequestToDraft/.exec(query)?.[0];
  if (mutation) {
    const pull = nodeOf(/node-\d+/.exec(JSON.stringify(variables) + query)?.[0]);
    if (!pull?.head) return { data: null, errors: [{ type: "NOT_FOUND", message: "Could not resolve to a node" }] };
    pull.draft = mutation === "convertPullRequestToDraft";
    return { data: { [mutation]: { clientMutationId: null, pullRequest: { id: pull.node_id, isDraft: pull.draft } } } };
  }
  if (query.includes("viewer")) return { data: { viewer: { login: github.login } } };
  if (!query.includes("lastEditedAt")) return { errors: [{ message: "The fake does not know this query." }] };
  if (variables.ids.length > 100)
    return { errors: [{ type: "ARGUMENT_LIMIT", message: "You may not provide more than 100 node ids" }] };
  const asItem = ({ event, created_at, actor, label }) =>
    event === "renamed"
      ? { createdAt: created_at }
      : { createdAt: created_at, label, actor: { __typename: actor.type, login: actor.login.replace("[bot]", "") } };
  const asNode = ({ lastEditedAt = null, events }) => ({
    lastEditedAt,
    labelings: { nodes: events.filter(({ event }) => event === "labeled").map(asItem) },
    renames: {
      nodes: events
        .filter(({ event }) => event === "renamed")
        .slice(-1)
        .map(asItem),
    },
  });
  return { data: { nodes: variables.ids.map(nodeOf).map(asNode) } };
}

function refuse(status, message, errors) {
  throw new Refusal(status, message, errors);
}

function found(value) {
  return value ?? refuse(404, "Not Found");
}

function bounded(body) {
  if (body && [...body].length > MAX_BODY)
    refuse(422, "Validation Failed", [{ field: "body", message: "Body is too long (maximum is 65536 characters)" }]);
  return body;
}
