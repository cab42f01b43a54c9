/** Does what a person would, and gives the `{ name, payload }` that the runner would then hand to a job. */
export function createEvents(github) {
  // A copy: the payload keeps the text as it stood.
  const event = (name, by, fields) => ({
    name,
    payload: structuredClone({ repository: github.repository, sender: github.account(by), ...fields }),
  });
  const issueOf = (number) => {
    const { head: _head, base: _base, events: _events, body_html: _html, ...issue } = github.issue(number);
    return issue;
  };
  const pullOf = (number) => github.current(github.issue(number));
  return {
    /** `action` may be another thing that its author does, such as "edited". */
    opened(number, { action = "opened" } = {}) {
      return event("issues", github.issue(number).user.login, { action, issue: issueOf(number) });
    },
    labeled(number, { label = "errand", by = "maintainer" } = {}) {
      return event("issues", by, {
        action: "labeled",
        label: github.addLabel(number, label, by),
        issue: issueOf(number),
      });
    },
    commented(number, body, { by = "maintainer" } = {}) {
      return event("issue_comment", by, {
        action: "created",
        comment: github.addComment(number, body, by),
        issue: issueOf(number),
      });
    },
    reviewed(number, body, { by = "maintainer", comments } = {}) {
      // The webhook gives null for no text, and the REST API an empty string.
      const review = github.addReview(number, { body: body ?? "", author: by, comments });
      return event("pull_request_review", by, {
        action: "submitted",
        review: { ...review, body, state: "commented" },
        pull_request: pullOf(number),
      });
    },
    /** `comment` is `{ path, line, body }`. */
    commentedInline(number, comment, { by = "maintainer" } = {}) {
      github.addReview(number, { author: by, comments: [comment] });
      return event("pull_request_review_comment", by, {
        action: "created",
        comment: github.reviewComments.at(-1),
        pull_request: pullOf(number),
      });
    },
    /** What a push to the pull request's branch causes. */
    synchronized: (number, { by = "maintainer" } = {}) =>
      event("pull_request", by, { action: "synchronize", pull_request: pullOf(number) }),
    /** Takes what `addRun` takes. */
    runCompleted(options) {
      const { jobs: _jobs, ...run } = github.addRun(options);
      return event("workflow_run", run.actor.login, { action: "completed", workflow_run: run });
    },
    dispatched({ by = "maintainer", inputs = null, ref = `refs/heads/${github.repository.default_branch}` } = {}) {
      return event("workflow_dispatch", by, { inputs, ref });
    },
    scheduled: () => ({ name: "schedule", payload: { schedule: "0 3 * * *" } }),
  };
}
