# When the workflow named "CI" fails, errand gets one try at that commit.
name: errand on failed builds

# The job checks out only the default branch. The failed commit's code runs only in errand's sandbox.
on: # zizmor: ignore[dangerous-triggers]
  workflow_run:
    workflows: [CI]
    types: [completed]

permissions: {}

jobs:
  errand:
    if: >-
      contains(fromJSON('["failure", "timed_out"]'), github.event.workflow_run.conclusion) &&
      github.event.workflow_run.head_repository.full_name == github.repository
    concurrency:
      group: errand-${{ github.event.workflow_run.pull_requests[0].number || github.event.workflow_run.head_branch }}
    permissions: { actions: read, contents: write, issues: read, pull-requests: write }
    runs-on: ubuntu-latest
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v7
        with: { persist-credentials: false }
      - uses: OWNER/errand@v1
        with:
          model: anthropic/claude-sonnet-5-6
          api_key: ${{ secrets.ANTHROPIC_API_KEY }} # zizmor: ignore[secrets-outside-env]
