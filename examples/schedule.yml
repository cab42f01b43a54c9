# Runs one prompt on a schedule. Each run that changes something opens a pull request of its own.
name: errand monthly

on:
  schedule: [{ cron: "23 4 1 * *" }]

permissions: {}

jobs:
  errand:
    concurrency: { group: errand-monthly }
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
          prompt: Compare README.md with the code, and correct whatever is out of date.
          max_cost: 1
