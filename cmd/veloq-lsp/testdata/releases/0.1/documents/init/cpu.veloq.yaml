# Questions about a trace. An editor with veloq-lsp shows each answer on its query's line;
# "veloq-lsp run FILE" prints them all, and "veloq-lsp check FILE" fails on a missed budget.
veloq: 1

traces:
  # 5 steps · 17,333 events
  main: ../pytorch/cpu/after.pt.trace.json.gz

queries:
  # Which operators take the host's time, less the operators that they call?
  top-operators:
    verb: stats
    type: cpu-op
    limit: 10
    sort: self:desc

  # How does the work split into forward, backward and the optimizer?
  phases:
    verb: stats
    group-by: phase
    type: cpu-op
    sort: self:desc

  # Which layers cost the most, backward included?
  modules:
    verb: stats
    group-by: module-class
    type: cpu-op
    limit: 10
    sort: self:desc

  # How long does each step take?
  steps:
    verb: stats
    group-by: step
    type: step
    sort: step

# To compare two runs, add a second trace, and "defaults: {trace: main, baseline: NAME}".
# To hold a result in CI, give its query a budget: "expect: rows > 0".
