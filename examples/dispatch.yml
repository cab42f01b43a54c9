# Start a task from the Actions tab, or with: gh workflow run dispatch.yml -f prompt="..."
name: errand on request

on:
  workflow_dispatch:
    inputs:
      prompt:
        description: The task. With an issue, extra instructions.
      issue:
        description: The number of an issue or pull request.

permissions: {}

jobs:
  errand:
    concurrency: { group: "errand-${{ inputs.issue || github.run_id }}" }
    # "actions" lets errand see when the run was dispatched, and refuse an issue that was edited since.
    permissions: { actions: read, contents: write, issues: write, pull-requests: write }
    runs-on: ubuntu-latest
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v7
        with: { persist-credentials: false }
      - uses: OWNER/errand@v1
        with:
          model: anthropic/claude-sonnet-5-6
          api_key: ${{ secrets.ANTHROPIC_API_KEY }} # zizmor: ignore[secrets-outside-env]
          prompt: ${{ inputs.prompt }}
          issue: ${{ inputs.issue }}
