# Tries to reproduce every new issue, whoever opens it. Its token cannot push.
name: errand triage

on:
  issues: { types: [opened] }

permissions: {}

jobs:
  errand:
    permissions: { contents: read, issues: write }
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      # The default depth is enough: errand fetches the history that bisecting needs.
      - uses: actions/checkout@v7
        with: { persist-credentials: false }
      - uses: OWNER/errand@v1
        with:
          mode: triage
          model: anthropic/claude-sonnet-5-6
          api_key: ${{ secrets.ANTHROPIC_API_KEY }} # zizmor: ignore[secrets-outside-env]
          timeout: 15m
