# Open this file in an editor, and each query shows its answer on its line. Edit one, and the answer follows.
# Open model.py beside it to see each function's time.
veloq: 1

traces:
  # Real captures of train.py on a CPU, before and after a change to the model's activation.
  after: cpu/after.pt.trace.json.gz
  before: cpu/before.pt.trace.json.gz
  # Synthetic: four simulated GPUs, one of them with a slow data loader.
  job: synthetic-gpu

defaults:
  trace: job
  all-ranks: true

queries:
  # What should be fixed first, and how much would that gain? Hover over the name to read each finding.
  what-to-fix:
    verb: advise

  # What would a step take if the matrix products were twice as fast?
  faster-gemms:
    verb: what-if
    type: kernel
    only: class=gemm
    scale: 0.5

  # Is the GPU computing, communicating or waiting?
  gpu-time:
    verb: breakdown
    per: step
    expect:
      - max(span) < 45ms

  hot-kernels:
    verb: stats
    type: kernel
    limit: 5

  # Which rank do the others wait for, and what is it doing?
  who-is-late:
    verb: stragglers

  why-idle:
    verb: gaps
    rank: 2
    group-by: cause, host-op
    limit: 3

  # What made the CPU run slower?
  what-regressed:
    verb: stats
    trace: after
    baseline: before
    type: cpu-op
    per: step
    limit: 5

  slow-modules:
    verb: stats
    trace: after
    type: cpu-op
    group-by: module-class
    sort: self:desc
    limit: 5
