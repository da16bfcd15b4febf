# One training update of a small network, recorded with the Rust crate candle-graph before and after
# a change that computes the encoder's projection twice. Open either trace too: each span's line shows its cost.
traces:
  after: after.jsonl
  before: before.jsonl
defaults: {trace: after}
queries:
  wall-time:
    verb: summary
    baseline: before
    expect:
      - structurally_valid == true

  # The added matmul comes first.
  what-changed:
    verb: spans
    baseline: before
    limit: 5

  flame:
    verb: tree

  peak-memory:
    verb: memory
    group-by: span
    baseline: before
    expect:
      - sum(live_bytes) < 128KiB

  # The encoder is frozen, so the contract wants it to have no gradient.
  gradients:
    verb: gradients
    expect:
      - sum(faults) == 0
