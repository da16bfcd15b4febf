# Both editors' tests open this beside the captured trace. The times that they expect are the profiler's own totals.
traces:
  run: transformer.pt.trace.json.gz
queries:
  matmuls:
    verb: stats
    type: cpu-op
    name: aten::mm
  typo:
    verb: stats
    type: anotation
  flame:
    verb: tree
  functions:
    verb: stats
    type: python
    name: "model.py(77): forward"
