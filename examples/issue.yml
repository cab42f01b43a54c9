# Label an issue "errand", or comment "/errand ..." on an issue or a pull request.
name: errand

on:
  issues: { types: [labeled] }
  issue_comment: { types: [created] }

permissions: {}

jobs:
  errand:
    # This only saves starting a runner. errand itself checks the trigger and who pulled it.
    if: github.event.label.name == 'errand' || contains(github.event.comment.body, '/errand')
    # On the job, so that an event which the condition turns away displaces no waiting run.
    concurrency: { group: "errand-${{ github.event.issue.number }}" }
    permissions: { contents: write, issues: write, pull-requests: write }
    runs-on: ubuntu-latest
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v7
        with: { persist-credentials: false }
      - uses: OWNER/errand@v1
        with:
          model: anthropic/claude-sonnet-5-6
          api_key: ${{ secrets.ANTHROPIC_API_KEY }} # zizmor: ignore[secrets-outside-env]
