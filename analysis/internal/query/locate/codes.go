package locate

import (
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/diagnostics"
)

// Codes lists the codes that finding files can raise.
var Codes source.SharedCodes

var (
	inputMissing = Codes.Add(diagnostics.Error, "input.missing",
		"No trace file is found at a path.",
		"Paths are relative to the spec, or on the command line to the working folder. `~` and `${VAR}` expand. "+
			"Each item of a list must lead to at least one file.")
	// Unreadable is also the code of a file that fails after it was found.
	Unreadable = Codes.Add(diagnostics.Error, "input.unreadable",
		"A file or folder of a trace cannot be read.",
		"The message has the system's reason, such as a missing permission or a loop of links. "+
			"The rest of the trace is not read alone, since its totals would lack a part.")
	inputNotAFile = Codes.Add(diagnostics.Error, "input.not-a-file",
		"A trace's path is a device, a pipe or a network path.",
		"Opening a spec runs its queries, so they read only regular files. Save or copy the trace to one.")
	inputTooManyFiles = Codes.Add(diagnostics.Error, "input.too-many-files",
		"A folder or glob leads to more files than one trace may have.",
		"The search is bounded, so that a stray `**` cannot stall the editor. Name a folder closer to the trace.")
	inputMixedSources = Codes.Add(diagnostics.Error, "input.mixed-sources",
		"The files of one trace come from different profilers.",
		"Several files are one trace, a file per rank. Give each kind a name of its own, with a glob or a list.")
)
