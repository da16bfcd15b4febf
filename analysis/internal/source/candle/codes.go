package candle

import (
	"veloq-lsp/diagnostics"
	"veloq-lsp/internal/explain"
)

var catalog explain.Catalog

var (
	notACapture = catalog.Add(diagnostics.Error, "candle.input.not-a-capture",
		"The file is neither a candle-graph trace nor an evidence packet.",
		"Name a `trace.jsonl`, an `evidence.json`, or the folder of a bundle. The crate's other outputs, such as `viewer.html`, are not read. "+
			"A trace is empty if its process was killed before the recorder had 8 KiB to write; `TraceSession::flush` writes sooner.")
	severalCaptures = catalog.Add(diagnostics.Error, "candle.input.several-captures",
		"The files hold more than one capture.",
		"A candle trace is one run: one file, or the trace and the packet of one bundle. Name each run as a trace of its own, and compare them with `baseline`.")
	tooLarge = catalog.Add(diagnostics.Error, "candle.input.too-large",
		"The file holds more than 256 MiB of text.",
		"A capture is read into memory. Record one update or one inference call, not a whole run.")
	damagedGzip = catalog.Add(diagnostics.Warning, "candle.input.damaged-gzip",
		"The file's gzip stream is cut off or damaged.",
		"The answers come from the text before the damage. Copy or compress the file again.")
	invalidCapture = catalog.Add(diagnostics.Warning, "candle.trace.invalid",
		"The capture breaks candle-graph's rules, so its figures may be wrong.",
		"The verb `evidence` lists every issue, and the file shows them on its own lines in an editor or under `veloq-lsp check`.")
	invalidChoice = catalog.Add(diagnostics.Error, "candle.query.invalid-choice",
		"A key has a value that is none of its choices.",
		"The message lists them, and the fix takes the nearest.")
	noGraph = catalog.Add(diagnostics.Error, "candle.query.no-graph",
		"The packet has no spans, edges, tensors or gradients.",
		"candle-graph leaves the graph out of the packet of a failed or invalid capture. The raw trace still has it all: name that, or the folder of the bundle.")
	notRecorded = catalog.Add(diagnostics.Error, "candle.query.not-recorded",
		"The capture has none of the records that the verb is about.",
		"What was not recorded is unknown, not 0. The hint names the method of `TraceSession` that records it.")
)
