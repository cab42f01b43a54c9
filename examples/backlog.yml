# Each night, errand works through every issue labelled "errand" and every job in the policy.
# The work is spread over several runners, which share one budget.
name: errand backlog

on:
  schedule: [{ cron: "7 1 * * *" }]
  workflow_dispatch:

permissions: {}

# Only one run goes at a time, because a second would list the same work and spend a second budget on it.
concurrency: { group: errand-backlog }

jobs:
  plan:
    permissions: { contents: read, issues: read, pull-requests: read }
    runs-on: ubuntu-latest
    timeout-minutes: 10
    outputs:
      count: ${{ steps.plan.outputs.count }}
      matrix: ${{ steps.plan.outputs.matrix }}
    steps:
      - uses: actions/checkout@v7
        with: { persist-credentials: false }
      - id: plan
        uses: OWNER/errand@v1
        with: { mode: plan, max_cost: 20 }

  errand:
    needs: plan
    if: needs.plan.outputs.count > 0
    strategy:
      fail-fast: false
      max-parallel: 4
      matrix: ${{ fromJSON(needs.plan.outputs.matrix) }}
    concurrency: { group: "errand-${{ matrix.issue || format('job-{0}', matrix.job) }}" }
    permissions: { actions: read, contents: write, issues: write, pull-requests: write }
    runs-on: ubuntu-latest
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v7
        with: { persist-credentials: false }
      - uses: OWNER/errand@v1
        with:
          model: anthropic/claude-sonnet-5-6
          api_key: ${{ secrets.ANTHROPIC_API_KEY }} # zizmor: ignore[secrets-outside-env]
          issue: ${{ matrix.issue }}
          job: ${{ matrix.job }}
          max_cost: ${{ matrix.max_cost }}
