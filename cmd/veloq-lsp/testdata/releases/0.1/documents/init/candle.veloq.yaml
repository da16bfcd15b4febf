# Questions about a trace. An editor with veloq-lsp shows each answer on its query's line;
# "veloq-lsp run FILE" prints them all, and "veloq-lsp check FILE" fails on a missed budget.
veloq: 1

traces:
  # 77.3 ms · 8 spans · peak 96.0 KiB
  main: ../candle/after.jsonl

queries:
  # The wall time of the measured region, and whether the capture is sound.
  overview:
    verb: summary

  # The spans and operations with the most host time of their own.
  hot-spans:
    verb: spans
    limit: 10

  # Host time by call path.
  flame:
    verb: tree

  # Which spans allocated what is live at the peak.
  peak-memory:
    verb: memory
    group-by: span

  # Each parameter's gradient, those at fault first.
  gradients:
    verb: gradients

  # Losses and other recorded statistics.
  values:
    verb: tensors
    stats: true

# To compare two runs, add a second trace, and "defaults: {trace: main, baseline: NAME}".
# To hold a result in CI, give its query a budget: "expect: rows > 0".
