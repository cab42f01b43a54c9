# Runs the "docs" job of policies/jobs.yml. A week in which the code did not change costs no tokens.
name: errand docs

on:
  schedule: [{ cron: "29 5 * * 2" }]
  workflow_dispatch:

permissions: {}

jobs:
  errand:
    concurrency: { group: errand-job-docs }
    permissions: { contents: write, pull-requests: write }
    runs-on: ubuntu-latest
    timeout-minutes: 40
    steps:
      # The job reads the week's commits.
      - uses: actions/checkout@v7
        with: { persist-credentials: false, fetch-depth: 0 }
      - uses: OWNER/errand@v1
        with:
          model: anthropic/claude-sonnet-5-6
          api_key: ${{ secrets.ANTHROPIC_API_KEY }} # zizmor: ignore[secrets-outside-env]
          job: docs
