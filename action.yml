name: errand
description: A coding agent that turns an issue, a comment or a schedule into a pull request proved by your own checks.
branding:
  icon: check-circle
  color: green

inputs:
  model:
    description: The model, as `provider/name`. One a line; a later one takes over when an earlier one fails.
  api_key:
    description: The key for the first model's provider. Without it, that provider's usual variable is read.
  base_url:
    description: The address of the first model's provider, as its own SDK would take it.
  headers:
    description: More HTTP headers for that provider, one `Name:` and value a line.
  prompt:
    description: The task. With an issue, extra instructions.
  issue:
    description: The number of an issue or pull request to work on, in place of the event's.
  job:
    description: The name of a job from the policy's `jobs`.
  github_token:
    description: The token that reads the task, pushes the branch and writes the comment.
    default: ${{ github.token }}
  policy_file:
    description: The policy file's path in the repository.
    default: .github/errand.yml
  base_branch:
    description: The branch that new work starts from and that its pull request targets, in place of the checked-out one.
  working_directory:
    description: The folder of the checkout where commands start.
    default: .
  deliver:
    description: Where the change goes. `pr` pushes a branch, `workspace` applies it to the checkout, `none` only saves a patch.
    default: pr
  timeout:
    description: The time for the whole step, delivery included, such as `20m`. Overrides `limits.timeout`.
  max_cost:
    description: The most to spend, in US dollars. Overrides `limits.cost`.
  sandbox:
    description: With `required`, the run stops if no sandbox can be had. With `off`, commands run in the checkout with the job's rights.
    default: required
  output_schema:
    description: A JSON Schema for `structured_output`.
  mode:
    description: With `run`, errand does the task. With `plan`, it lists waiting work as `matrix` and calls no model. With `review`, it reviews the pull request, and with `triage`, it tries to reproduce the issue; neither pushes.
    default: run

outputs:
  conclusion:
    description: How the run ended, in one word.
  summary:
    description: The model's account of its work, or why there was none.
  branch_name:
    description: The branch that the change was pushed to.
  commit_sha:
    description: The commit that was pushed.
  pr_number:
    description: The pull request's number.
  pr_url:
    description: The pull request's address.
  input_tokens:
    description: Tokens sent to models, cached ones included.
  cached_tokens:
    description: Input tokens that were read from a provider's cache.
  output_tokens:
    description: Tokens that models wrote, reasoning included.
  cost:
    description: US dollars spent. Empty when a price is unknown.
  patch_file:
    description: The path of the change as a patch for `git apply`. Empty when nothing changed.
  transcript_file:
    description: The path of the run's transcript, in JSON lines.
  structured_output:
    description: The model's result as JSON, when `output_schema` is set.
  findings:
    description: After a review, its findings as a JSON list of `path`, `line`, `title` and `proved`.
  count:
    description: In `plan` mode, the number of entries in `matrix`.
  matrix:
    description: In `plan` mode, the waiting issues and jobs as JSON for `strategy.matrix`.

runs:
  using: node24
  main: dist/action.js
  post: dist/post.js
