# Has errand make the changes that you ask for with "/errand ..." in a review, or in a comment on a line.
# To have errand write a review, use pull-request-review.yml instead.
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
    # "actions", "checks" and "statuses" let errand show the model the failing checks in a private repository.
    permissions: { actions: read, checks: read, statuses: read, contents: write, issues: read, pull-requests: write }
    runs-on: ubuntu-latest
    timeout-minutes: 40
    steps:
      # Check out the default branch, so that no step that you add runs the pull request's code outside the sandbox.
      # errand fetches the pull request's branch itself.
      - uses: actions/checkout@v7
        with:
          ref: ${{ github.event.repository.default_branch }}
          persist-credentials: false
      - uses: OWNER/errand@v1
        with:
          model: anthropic/claude-sonnet-5-6
          api_key: ${{ secrets.ANTHROPIC_API_KEY }} # zizmor: ignore[secrets-outside-env]
