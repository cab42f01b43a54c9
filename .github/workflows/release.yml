# Publishing a release such as v1.4.0 moves the v1 tag to it.
name: Release

on:
  release: { types: [released] }

permissions: {}

concurrency:
  group: release

jobs:
  tag:
    name: Move the major tag
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions:
      contents: write # to move the tag
    steps:
      - uses: actions/checkout@v7
        with: { persist-credentials: false }
      - name: Check that dist/ is the build of this source
        run: npm ci && npm run bundle && test -z "$(git status --porcelain -- dist)"
      - name: Move the tag
        env:
          GH_TOKEN: ${{ github.token }}
          TAG: ${{ github.event.release.tag_name }}
        run: |
          [[ $TAG =~ ^(v[0-9]+)\.[0-9]+\.[0-9]+$ ]] || { echo "A release's tag must look like v1.2.3." >&2; exit 1; }
          major=${BASH_REMATCH[1]}
          if gh api "repos/$GITHUB_REPOSITORY/git/ref/tags/$major" --silent; then
            gh api -X PATCH "repos/$GITHUB_REPOSITORY/git/refs/tags/$major" -f "sha=$GITHUB_SHA" -F force=true --silent
          else
            gh api "repos/$GITHUB_REPOSITORY/git/refs" -f "ref=refs/tags/$major" -f "sha=$GITHUB_SHA" --silent
          fi
