package nsys

import (
	"fmt"

	"veloq-lsp/analysis/internal/source/gpu/ingest"
	"veloq-lsp/diagnostics"
	"veloq-lsp/internal/explain"
)

var codes explain.Catalog

var (
	codeDamaged = codes.Add(diagnostics.Error, "nsys.trace.damaged", "The Nsight Systems export is cut short or damaged.",
		"Unlike a JSON trace, no part of a damaged SQLite file can be trusted, so none is read. "+
			"Wait for the export or the copy to finish, or export the report again with `nsys export --type sqlite`.")
	codeForeign = codes.Add(diagnostics.Error, "nsys.trace.not-an-export", "The file is an SQLite database, but no Nsight Systems export.",
		"An export has the table `StringIds`, which holds the names of its events. "+
			"If you chose tables with `nsys export --tables`, include that one.")
	codeNeedsExport = codes.Add(diagnostics.Error, "nsys.report.needs-export", "A Nsight Systems report must be exported before it can be read.",
		"A `.nsys-rep` or `.qdrep` file has a private format that only `nsys` can read, and opening a spec starts no program. "+
			"Run the command in the message, and name the export in the spec. To have reports exported for you, "+
			"name the program in the environment variable `VELOQ_NSYS` or in the editor's setting `nsysPath`. "+
			"A report that is named on the command line is exported with the `nsys` on `PATH`.")
	codeExportFailed = codes.Add(diagnostics.Error, "nsys.report.export-failed", "`nsys` could not export the report.",
		"The message ends with what `nsys` said. The report may be cut short, or may come from a newer version of Nsight Systems than yours.")
	codeWholeGraphs = codes.Add(diagnostics.Warning, "nsys.trace.graph-kernels-hidden", "CUDA graphs were traced as a whole, so their kernels are hidden.",
		"Each replay counts as one compute kernel, named like `CUDA graph 1`. Busy and idle time include it, but the kernels, "+
			"communication and gaps inside it are not known. Capture with `nsys profile --cuda-graph-trace=node` to see them.")
)

func damaged(format string, args ...any) error {
	return &ingest.FileError{
		Code: codeDamaged, Err: fmt.Errorf("the export cannot be read, because "+format, args...),
		Hint: "copy the file again, or export the report again",
	}
}
