# Runs errand when you label an issue "errand", or comment "/errand ..." on an issue or a pull request.
name: errand

on:
  issues: { types: [labeled] }
  issue_comment: { types: [created] }

permissions: {}

jobs:
  errand:
    # This condition only avoids starting a runner for nothing. errand checks the event and its author itself.
    if: github.event.label.name == 'errand' || contains(github.event.comment.body, '/errand')
    # The group is set on the job, not the workflow, so that an unrelated event cannot cancel a waiting run.
    concurrency: { group: "errand-${{ github.event.issue.number }}" }
    # The three read permissions let errand show the model a pull request's failing checks in a private repository.
    permissions: { actions: read, checks: read, statuses: read, contents: write, issues: write, pull-requests: write }
    runs-on: ubuntu-latest
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v7
        with: { persist-credentials: false }
      - uses: OWNER/errand@v1
        with:
          model: anthropic/claude-sonnet-5-6
          api_key: ${{ secrets.ANTHROPIC_API_KEY }} # zizmor: ignore[secrets-outside-env]
