rules:
  unpinned-uses:
    config:
      # The examples name actions by tag, so that they stay readable.
      policies: { "*": ref-pin }
