# Runs the "lint" job of policies/jobs.yml. A night with no lint errors costs no tokens.
name: errand lint

on:
  schedule: [{ cron: "17 3 * * *" }]
  workflow_dispatch:

permissions: {}

jobs:
  errand:
    concurrency: { group: errand-job-lint }
    permissions: { contents: write, pull-requests: write }
    runs-on: ubuntu-latest
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v7
        with: { persist-credentials: false }
      - uses: OWNER/errand@v1
        with:
          model: anthropic/claude-sonnet-5-6
          api_key: ${{ secrets.ANTHROPIC_API_KEY }} # zizmor: ignore[secrets-outside-env]
          job: lint
