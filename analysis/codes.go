package analysis

import (
	"fmt"

	"veloq-lsp/analysis/internal/textfile"
	"veloq-lsp/diagnostics"
	"veloq-lsp/internal/explain"
)

// fileCodes are the codes that any kind of document can get.
var fileCodes explain.Catalog

var (
	codeTooLarge = fileCodes.Add(diagnostics.Error, "file.too-large",
		"The file is too large to be checked as a document.",
		fmt.Sprintf("A document is held in memory whole, so it may have at most %d MiB. ", textfile.MaxSize>>20)+
			"A trace has no such limit: name it under `traces` in a query spec.")
	codeEncoding = fileCodes.Add(diagnostics.Error, "file.encoding",
		"The file has bytes that are neither UTF-8, nor UTF-16 with its byte order mark.",
		"Each such byte is read as `?`, so a name or a path that holds one is not what was meant. Save the file as UTF-8.")
	codeCancelled = fileCodes.Add(diagnostics.Info, "file.cancelled",
		"The evaluation was cancelled in the editor.",
		"Answers and diagnostics that need the trace may be missing. Editing or saving the file evaluates it again.")
	codeInternal = fileCodes.Add(diagnostics.Error, "file.internal-error",
		"A bug in veloq-lsp stopped the check of this file.",
		"Other files are not affected, and the next edit tries again. Standard error, which an editor keeps as the "+
			"server's log, has the details for a bug report.")
)
