# Reviews each pull request from this repository's own branches.
# To review one from a fork, use issue.yml and comment "/errand review".
name: errand review

on:
  pull_request: { types: [opened, reopened, synchronize, ready_for_review] }

permissions: {}

jobs:
  review:
    # The review of a newer commit waits for the current one, so that it only has to read what is new.
    concurrency: { group: "errand-review-${{ github.event.pull_request.number }}" }
    permissions: { contents: read, issues: read, pull-requests: write }
    runs-on: ubuntu-latest
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v7
        with:
          # errand fetches the pull request itself, and runs it only in the sandbox.
          ref: ${{ github.event.repository.default_branch }}
          persist-credentials: false
      - uses: OWNER/errand@v1
        with:
          mode: review
          model: anthropic/claude-sonnet-5-6
          api_key: ${{ secrets.ANTHROPIC_API_KEY }} # zizmor: ignore[secrets-outside-env]
