package nsys

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/source/gpu/ingest"
	"veloq-lsp/internal/shell"
)

// ExportNames implements ingest.Exported.
func (Format) ExportNames(path string, head []byte) []string {
	if isReport(head) {
		return []string{exportName(path), exportName(path) + ".gz"}
	}
	// Its plain copy is to a gzip what an export is to a report. Both together would pass for two ranks.
	if plain, isGzip := strings.CutSuffix(path, ".gz"); isGzip {
		return []string{plain}
	}
	return nil
}

// exportName returns the path that nsys gives to the export of a report.
func exportName(report string) string { return stem(report) + ".sqlite" }

func exportArguments(report, output string) []string {
	return []string{"export", "--type", "sqlite", "--force-overwrite", "true", "--output", output, report}
}

// export has nsys export the report of an input into scratch, if the user allows that, and returns the export's path.
// The report's plain content is at path.
func export(ctx context.Context, input ingest.Input, path, scratch string) (string, error) {
	if input.Exporter == "" {
		return "", needsExport(input, "a spec starts no program")
	}
	program, err := exec.LookPath(input.Exporter)
	if err != nil {
		return "", needsExport(input, "the program "+input.Exporter+" was not found")
	}
	output := filepath.Join(scratch, "export.sqlite")
	command := exec.CommandContext(ctx, program, exportArguments(path, output)...)
	command.WaitDelay = time.Second // It may leave a child behind that keeps its output open.
	said, err := command.CombinedOutput()
	if err == nil || errors.Is(err, exec.ErrWaitDelay) {
		if _, err = os.Stat(output); err == nil {
			return output, nil
		}
		err = errors.New("it wrote no file")
	}
	return "", &ingest.FileError{
		Code: codeExportFailed, Err: fmt.Errorf("%s could not export it (%w): %s", input.Exporter, err, lastWords(string(said))),
		Hint: "check that the report is whole, and that your nsys is as new as the one that recorded it",
	}
}

// lastWords returns the end of what nsys printed, on one line. Its progress bar comes before that.
func lastWords(said string) string {
	const lines, length = 3, 400
	last := strings.FieldsFunc(said, func(r rune) bool { return r == '\n' || r == '\r' })
	return human.Cut(strings.Join(strings.Fields(strings.Join(last[max(len(last)-lines, 0):], " ")), " "), length)
}

func needsExport(input ingest.Input, reason string) error {
	command := []string{"nsys"}
	for _, argument := range exportArguments(input.Label, exportName(input.Label)) {
		command = append(command, shell.Word(argument))
	}
	return &ingest.FileError{
		Code: codeNeedsExport,
		Err:  fmt.Errorf("only nsys can read a report, and %s; export it with: %s", reason, strings.Join(command, " ")),
		Hint: "then name the export instead, or set VELOQ_NSYS to the path of nsys",
	}
}
