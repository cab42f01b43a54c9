# Save as .github/errand.yml. It goes with nightly-lint.yml, weekly-dependencies.yml and backlog.yml.
jobs:
  lint:
    when: "! npm run lint"
    prompt: Fix the lint errors. Do not switch rules off, and do not change what the code does.
    checks: [npm run lint, npm test]
    setup: auto # the default only with "checks: auto"
    limits: { cost: 1 }

  dependencies:
    when: "! npm outdated"
    prompt: >-
      Update the outdated dependencies and the lock file, and adapt the code where they require it.
      Leave out any update that you cannot make pass, and say why.
    network:
      allow: [packages.example.com] # your registry's host
