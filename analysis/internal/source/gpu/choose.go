package gpu

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/internal/source/gpu/ingest"
	"veloq-lsp/diagnostics"
)

var (
	codeOtherFormat = codes.Add(diagnostics.Warning, "gpu.other-format", "The trace's folder holds files of several formats, and only those of one were read.",
		"Two profilers' files are two recordings, and their sum would mean nothing. PyTorch's traces are taken before those of Nsight Systems. "+
			"Name the files that you mean with a glob, such as `run/*.sqlite`.")
	codeStaleExport = codes.Add(diagnostics.Warning, "gpu.stale-export", "An export was read instead of its report, but the report is newer.",
		"The program was probably profiled again under the same name, so the figures are those of the earlier run. Export the report again, or delete the export.")
)

// chooseFiles leaves out those files of a folder or a glob that would count a job twice: a report whose export is there too,
// and the files of a second format. It keeps every file that the user named.
func chooseFiles(files []source.File) (chosen []source.File, warnings []source.Problem) {
	extension := func(f source.File) string {
		plain := strings.TrimSuffix(f.Path, ".gz")
		return filepath.Ext(plain) + f.Path[len(plain):]
	}
	if !slices.ContainsFunc(files, func(f source.File) bool { return extension(f) != extension(files[0]) }) {
		return files, nil // This spares a thousand ranks a look at their content.
	}

	// Files that no format claims are kept, so that reading says what is wrong with them.
	const unclaimed = -1
	formatOf, exportOf, first := map[string]int{}, map[string]source.File{}, len(formats)
	for _, f := range files {
		head, _ := source.ReadHead(f.Path) // Reading reports a file that cannot be read.
		at := slices.IndexFunc(formats, func(format ingest.Format) bool { return format.Detect(head) })
		if formatOf[f.Path] = at; at != unclaimed {
			first = min(first, at)
			names := exportNames(formats[at], f.Path, head)
			if i := slices.IndexFunc(files, func(other source.File) bool { return slices.Contains(names, other.Path) }); i >= 0 {
				exportOf[f.Path] = files[i]
			}
		}
	}

	var others []string
	for _, f := range files {
		export, isExported := exportOf[f.Path]
		switch {
		case f.Found && formatOf[f.Path] > first:
			others = append(others, f.Label)
		case !f.Found || !isExported:
			chosen = append(chosen, f)
		case isStale(export.Path, f.Path):
			warnings = append(warnings, source.NewProblem(codeStaleExport, "", "%s was read, but %s is newer", export.Label, f.Label).
				WithHint("export the report again, or delete the export"))
		}
	}
	if len(others) > 0 {
		warnings = append(warnings, source.NewProblem(codeOtherFormat, "", "left out %s of another format: %s", human.Plural(len(others), "file"), human.List(others)).
			WithHint("to read those instead, name them with a glob"))
	}
	return chosen, warnings
}

// exportNames returns the paths that the export of a file can have, or none if the file can be read as it is.
func exportNames(format ingest.Format, path string, head []byte) []string {
	if exported, ok := format.(ingest.Exported); ok {
		return exported.ExportNames(path, head)
	}
	return nil
}

// isStale reports whether a report was written after its export. Copying the two leaves them some seconds apart, in either order.
func isStale(export, report string) bool {
	exportInfo, exportErr := os.Stat(export)
	reportInfo, reportErr := os.Stat(report)
	return exportErr == nil && reportErr == nil && reportInfo.ModTime().Sub(exportInfo.ModTime()) > time.Minute
}

// withExportFix offers to read the export that lies beside a named file, instead of that file.
func withExportFix(problem source.Problem, f source.File) source.Problem {
	head, err := source.ReadHead(f.Path)
	if err != nil || f.Found {
		return problem
	}
	format := formatOfHead(head)
	labels := exportNames(format, f.Label, head)
	for i, path := range exportNames(format, f.Path, head) {
		if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
			continue
		}
		title, hint := "Use "+labels[i], "its export %s lies beside it"
		if isStale(path, f.Path) {
			title, hint = title+", which is older than the report", hint+", but is older than the report"
		}
		return problem.At(f.Label).WithHint(hint, labels[i]).WithFix(title, source.Replace("path", f.Label, labels[i]))
	}
	return problem
}
