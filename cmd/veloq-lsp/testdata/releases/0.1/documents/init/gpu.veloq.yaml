# Questions about a trace. An editor with veloq-lsp shows each answer on its query's line;
# "veloq-lsp run FILE" prints them all, and "veloq-lsp check FILE" fails on a missed budget.
veloq: 1

traces:
  # 4 ranks · 4 steps · 3,920 events
  main: ../pytorch/synthetic-gpu

queries:
  # Is the device computing, communicating or waiting?
  device-time:
    verb: breakdown

  # Which rank do the others wait for, and what is it doing?
  late-ranks:
    verb: stragglers
    limit: 10

  # Which kernels take the device's time?
  top-kernels:
    verb: stats
    type: kernel
    all-ranks: true
    limit: 10

  # How much of that is matrix multiplication, attention or small elementwise work?
  kernel-classes:
    verb: stats
    group-by: class
    type: kernel
    all-ranks: true

  # Which operators launched them?
  kernels-by-operator:
    verb: stats
    group-by: op
    type: kernel
    all-ranks: true
    limit: 10

  # Which operators take the host's time, less the operators that they call?
  top-operators:
    verb: stats
    type: cpu-op
    all-ranks: true
    limit: 10
    sort: self:desc

  # When the device is idle, what is the host doing?
  idle-causes:
    verb: gaps
    group-by: [cause, host-op]
    limit: 10

  # How does the work split into forward, backward and the optimizer?
  phases:
    verb: stats
    group-by: phase
    type: kernel
    all-ranks: true
    sort: self:desc

  # How long does each step take?
  steps:
    verb: stats
    group-by: step
    type: step
    all-ranks: true
    sort: step

  # How much memory does it need, and when?
  peak-memory:
    verb: memory

  # Who allocated what is live at the peak?
  live-at-peak:
    verb: memory
    group-by: op
    limit: 10

# To compare two runs, add a second trace, and "defaults: {trace: main, baseline: NAME}".
# To hold a result in CI, give its query a budget: "expect: rows > 0".
