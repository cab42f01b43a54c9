# Runs the "dependencies" job of policies/jobs.yml. It is skipped while its last pull request is open.
name: errand dependencies

on:
  schedule: [{ cron: "41 5 * * 1" }]
  workflow_dispatch:

permissions: {}

jobs:
  errand:
    concurrency: { group: errand-job-dependencies }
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
          job: dependencies
