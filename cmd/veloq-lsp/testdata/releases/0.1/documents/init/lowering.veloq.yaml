# Questions about a trace. An editor with veloq-lsp shows each answer on its query's line;
# "veloq-lsp run FILE" prints them all, and "veloq-lsp check FILE" fails on a missed budget.
veloq: 1

traces:
  # 38 operators · 18 RESCALE · 4 TRANSPOSE
  main: ../lowering/int8/debug.json

queries:
  # Which TOSA operators did the model become?
  operators:
    verb: stats
    group-by: tosa-op

  # Which lines of the model give the most operators?
  lines:
    verb: stats
    group-by: line

  # Where do the RESCALE operators come from?
  rescales:
    verb: stats
    group-by: [line, pass]
    tosa-op: RESCALE

  # Where do the TRANSPOSE operators come from?
  transposes:
    verb: stats
    group-by: [line, pass]
    tosa-op: TRANSPOSE

# To compare two runs, add a second trace, and "defaults: {trace: main, baseline: NAME}".
# To hold a result in CI, give its query a budget: "expect: rows > 0".
