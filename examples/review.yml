# Say "/errand ..." in a review, or in a comment on a line.
name: errand on reviews

on:
  pull_request_review: { types: [submitted] }
  pull_request_review_comment: { types: [created] }

permissions: {}

jobs:
  errand:
    if: >-
      github.event.pull_request.head.repo.full_name == github.repository &&
      contains(github.event.review.body || github.event.comment.body, '/errand')
    concurrency: { group: "errand-${{ github.event.pull_request.number }}" }
    permissions: { contents: write, issues: read, pull-requests: write }
    runs-on: ubuntu-latest
    timeout-minutes: 40
    steps:
      # The default branch: "npm ci" runs outside the sandbox, so it must not run the scripts of the pull request.
      # errand fetches the branch itself.
      - uses: actions/checkout@v7
        with:
          ref: ${{ github.event.repository.default_branch }}
          persist-credentials: false
      - uses: OWNER/errand@v1
        with:
          model: anthropic/claude-sonnet-5-6
          api_key: ${{ secrets.ANTHROPIC_API_KEY }} # zizmor: ignore[secrets-outside-env]
