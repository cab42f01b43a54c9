name: CI

on:
  push: { branches: [main] }
  pull_request:

permissions:
  contents: read

concurrency:
  group: ci-${{ github.ref }}
  cancel-in-progress: true

jobs:
  test:
    name: Test
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v7
        with: { persist-credentials: false }
      - uses: actions/setup-node@v7
        with: { node-version: 20 }
      - uses: mamba-org/setup-micromamba@v2
      - name: Lint, type-check and test
        # The recordings are not in this repository.
        run: sudo env "PATH=$PATH" CI=true ERRAND_TEST_WITHOUT=data bash .ci/run
