"""Loads a folder with Holistic Trace Analysis, and prints the calls and time of each kernel as `stats` does."""

import json
import os
import sys

from hta.trace_analysis import TraceAnalysis


def main(folder: str) -> None:
    trace = TraceAnalysis(trace_dir=folder, include_last_profiler_step=True).t
    symbols = trace.symbol_table.get_sym_table()
    events = trace.get_trace(0)
    durations = events[events["cat"] == symbols.index("kernel")].groupby("name")["dur"]
    rows = [
        {"axes": {"name": symbols[name]}, "count": len(each), "total_ns": round(each.astype(float).sum() * 1000)}
        for name, each in durations
    ]
    print("\n" + json.dumps({"data": {"rows": rows}}), flush=True)
    os._exit(0)  # Freeing the frames is no part of the answer.


if __name__ == "__main__":
    main(sys.argv[1])
