package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"veloq-lsp/analysis"
	"veloq-lsp/analysis/result"
	"veloq-lsp/diagnostics"
)

// write writes what the check found in one of its formats.
func (c *checker) write(format string) error {
	files := c.files()
	switch format {
	case "json":
		return diagnostics.WriteJSON(c.out, files)
	case "sarif":
		return diagnostics.WriteSARIF(c.out, fromRepositoryRoot(files), diagnostics.Tool{Name: program, Version: version, Codes: analysis.Codes(), Faults: c.faults})
	case "github":
		return c.writeAnnotations(fromRepositoryRoot(files))
	case "markdown":
		return result.WriteSummary(c.out, result.Check{Documents: c.documents, Faults: c.faults, Failed: c.status != 0})
	}
	err := diagnostics.WriteText(c.out, files, colored(c.out))
	if len(files) > 0 {
		fmt.Fprintln(c.err, summary(files))
	}
	return err
}

// writeAnnotations writes the verdicts on budgets first, since GitHub keeps only ten annotations of each level in a step.
func (c *checker) writeAnnotations(files []diagnostics.File) error {
	only := func(verdicts bool) []diagnostics.File {
		chosen := slices.Clone(files)
		for i, file := range chosen {
			chosen[i].Diagnostics = slices.DeleteFunc(slices.Clone(file.Diagnostics), func(d diagnostics.Diagnostic) bool { return result.IsBudgetCode(d.Code) != verdicts })
		}
		return chosen
	}
	return errors.Join(diagnostics.WriteGitHub(c.out, only(true)), diagnostics.WriteGitHubFaults(c.out, c.faults), diagnostics.WriteGitHub(c.out, only(false)))
}

// fromRepositoryRoot returns the files with the paths by which a code host knows them.
func fromRepositoryRoot(files []diagnostics.File) []diagnostics.File {
	moved := slices.Clone(files)
	for i, file := range files {
		moved[i].Path, moved[i].Cited = repositoryPath(file.Path), map[string]diagnostics.File{}
		for key, cited := range file.Cited {
			cited.Path = repositoryPath(cited.Path)
			moved[i].Cited[key] = cited
		}
	}
	return moved
}

// repositoryPath returns a file's path from the root of the Git repository that holds it. Outside one it returns the path as it is.
func repositoryPath(path string) string {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return path
	}
	for dir := filepath.Dir(absolute); ; dir = filepath.Dir(dir) {
		// A checkout that GitHub's action made without Git has no .git.
		if _, err := os.Stat(filepath.Join(dir, ".git")); err == nil || dir == os.Getenv("GITHUB_WORKSPACE") {
			if relative, err := filepath.Rel(dir, absolute); err == nil {
				return relative
			}
		}
		if dir == filepath.Dir(dir) {
			return path
		}
	}
}

func summary(files []diagnostics.File) string {
	counts := map[diagnostics.Severity]int{}
	for _, file := range files {
		for _, d := range file.Diagnostics {
			counts[d.Severity]++
		}
	}
	text := fmt.Sprintf("%s and %s in %s", plural(counts[diagnostics.Error], "error"), plural(counts[diagnostics.Warning], "warning"), plural(len(files), "file"))
	if len(counts) > 0 {
		return "\n" + text
	}
	return text
}
