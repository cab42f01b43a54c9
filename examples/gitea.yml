# Runs errand on Gitea, with a model on your own server. Save it beside your other workflows:
# once .gitea/workflows/ exists, Gitea ignores .github/workflows/.
name: errand

on:
  issues: { types: [labeled] }
  issue_comment: { types: [created] }
  pull_request_review: { types: [submitted] }

permissions: {}

jobs:
  errand:
    concurrency: { group: "errand-${{ github.event.issue.number || github.event.pull_request.number }}" }
    permissions: { contents: read }
    # The sandbox needs namespaces, so choose a runner that does not put the job in a container.
    runs-on: ubuntu-latest
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v7
        with:
          ref: ${{ github.event.repository.default_branch }}
          persist-credentials: false
      - uses: OWNER/errand@v1
        with:
          model: compatible/${{ vars.MODEL }}
          base_url: ${{ vars.MODEL_URL }}
          # This must be an administrator's token, because Gitea shows nobody else who has write permission.
          github_token: ${{ secrets.ERRAND_TOKEN }} # zizmor: ignore[secrets-outside-env]
