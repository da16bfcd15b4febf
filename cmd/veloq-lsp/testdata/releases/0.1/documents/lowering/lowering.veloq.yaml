# What model.py becomes on an Arm NPU, as float and as int8. export.py wrote the two record files.
# Open model.py beside this file to see the operators on each of its lines.
traces:
  int8: int8/debug.json
  float: float/debug.json
defaults: {trace: int8}
queries:
  # Where do the RESCALE operators come from?
  rescales:
    verb: stats
    tosa-op: RESCALE
    group-by: line, pass

  # What did quantizing add and remove?
  cost-of-int8:
    verb: stats
    baseline: float

  # The same by line of the model.
  growth-by-line:
    verb: stats
    group-by: line
    baseline: float

  # Fails when a change to the model makes lowering add more transposes.
  layout-budget:
    verb: summary
    expect:
      - inserted_transposes <= 4

  softmax:
    verb: search
    aten-op: aten.softmax.*
