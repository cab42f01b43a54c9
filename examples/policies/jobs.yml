# Save this as .github/errand.yml. It goes with nightly-lint.yml, the three weekly-*.yml workflows and backlog.yml.
jobs:
  lint:
    when: "! npm run lint"
    prompt: Fix the lint errors. Do not switch rules off, and do not change what the code does.
    checks: [npm run lint, npm test]
    setup: auto # A job that names its own checks must ask for automatic set-up.
    limits: { cost: 1 }

  dependencies:
    when: "! npm outdated"
    prompt: >-
      Update the outdated dependencies and the lock file, and adapt the code where they require it.
      Leave out any update that you cannot make pass, and say why.
    network:
      allow: [packages.example.com] # Put your registry's host here.

  docs:
    when: git log --first-parent --since=7.days --format='%h %s' -- src | grep .
    prompt: >-
      The commits below changed the code this week. Find what README.md and docs/ say that they made untrue, and
      correct it. Run an example before you call it right or wrong. Change no code, and reword nothing that is true.
    limits: { cost: 1, files: 10 }

  untested:
    # This lists the source files that no test names. If you have a coverage threshold, use "! npm run coverage" instead.
    when: |
      git ls-files src | while read -r file; do
        git grep -qwF -- "$(basename "${file%.*}")" test || echo "$file"
      done | grep .
    prompt: >-
      No test names the files below. Choose the one that matters most, and test what its callers rely on, in the style
      of the other tests. Break the code once to see each test fail, and put it back. Change only tests. If you find a
      bug, leave its test out and describe it.
    limits: { cost: 1, files: 5 }
