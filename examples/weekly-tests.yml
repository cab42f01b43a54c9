# Runs the "untested" job of policies/jobs.yml. It adds tests for one file at a time.
name: errand untested

on:
  schedule: [{ cron: "53 5 * * 3" }]
  workflow_dispatch:

permissions: {}

jobs:
  errand:
    concurrency: { group: errand-job-untested }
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
          job: untested
