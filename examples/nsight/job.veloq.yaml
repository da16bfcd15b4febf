# The same questions work on a Nsight Systems export as on a PyTorch trace.
veloq: 1

traces:
  # Synthetic: simulated, not measured. It is what `nsys profile torchrun …` would export of four GPUs,
  # one of them with a slow data loader. Each process in the file is a rank.
  job:
    path: synthetic/job.sqlite.gz
    # An export has no steps of its own. These NVTX ranges stand in for them.
    steps: "Batch *"

defaults:
  all-ranks: true

queries:
  # Is the GPU computing, communicating or waiting?
  gpu-time:
    verb: breakdown
    per: step
    expect:
      - max(span) < 45ms

  # How much of the GPU's work does each NVTX range launch? The backward pass counts, though another thread launches it.
  ranges:
    verb: stats
    type: kernel
    group-by: annotation
    per: step

  # PyTorch's emit_nvtx names the operators.
  forward-operators:
    verb: stats
    type: kernel
    under: forward
    group-by: op
    per: step

  # Which rank do the others wait for, and what is it doing?
  who-is-late:
    verb: stragglers
