// The repository and the steps that the action's tests share.
import { readMarker } from "../../../src/forge/marker.ts";
import { startScenario } from "../../support/action.ts";
import { answer, write } from "../../support/model-server.ts";
import { lacks } from "../../support/needs.ts";

export const COMMENTS = "POST /repos/{owner}/{repo}/issues/{issue_number}/comments";
export const EDITS = "PATCH /repos/{owner}/{repo}/issues/comments/{comment_id}";
export const PULLS = "POST /repos/{owner}/{repo}/pulls";
export const BRANCH = "errand/issue-1";

export const fix = write("greeting.txt", "hello\n");
export const done = answer("Fix the greeting\n\nIt had a letter missing.");
export const FIX = [fix, done];

const sandbox = lacks("sandbox") ? "off" : "required";

/** A repository whose one check fails until `fix` is made. `policy` is more lines for its policy file. */
export async function startSample({ files, policy = "", checks = ["grep -qx hello greeting.txt"], ...rest } = {}) {
  const scenario = await startScenario({
    files: { "greeting.txt": "helo\n", "README.md": "# Sample\n", ...files },
    policy: `checks: ${JSON.stringify(checks)}\n${policy}`,
    ...rest,
  });
  const start = (script, options = {}) =>
    scenario.start(script, { ...options, inputs: { sandbox, ...options.inputs } });
  return {
    ...scenario,
    start,
    run: async (script, options) => (await start(script, options)).done,
    /** errand's comments on an issue, each with its marker. */
    comments: (number = 1) =>
      scenario.github
        .commentsOn(number)
        .filter(({ user }) => user.login === scenario.github.login)
        .map(({ body }) => ({ body, ...readMarker(body) })),
  };
}

/** A step of the model that lets something else happen first. */
export const meanwhile = (happen, step) => async () => {
  await happen();
  return step;
};
