// Package capture profiles an unchanged PyTorch program.
//
// It runs the program with the Python module in python/ on its path. That module records the steps in each
// process that takes any, and leaves a status file from which this package tells the user what happened.
package capture

import (
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

//go:embed python/sitecustomize.py python/veloq_capture/*.py
var pythonFiles embed.FS

// Options say what to record. Their JSON is the class Settings in settings.py.
type Options struct {
	Skip   int  `json:"skip"`   // The steps to let pass first.
	Record int  `json:"record"` // The steps to record.
	Stacks bool `json:"stacks"`
	Memory bool `json:"memory"`
}

// A Program is a command line and its standard streams.
type Program struct {
	Args     []string
	In       io.Reader
	Out, Err io.Writer
}

// An Outcome is what one run of a program gave.
type Outcome struct {
	ExitStatus  int      // As a shell reports it: 128 and the signal's number, if one ended the program.
	Interrupted bool     // This process was told to stop while the program ran.
	HasSteps    bool     // At least one trace with a whole step was written.
	Notes       []string // What went wrong, or fell short of the options, each with its cause.
}

// Run runs the program to its end, and writes a trace for each of its ranks into dir.
// An error means that the program did not run.
func Run(program Program, options Options, dir string) (Outcome, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return Outcome{}, err
	}
	if strings.ContainsRune(dir, os.PathListSeparator) {
		return Outcome{}, fmt.Errorf("%s cannot go on PYTHONPATH, because it has a %q; name another folder with -o", dir, os.PathListSeparator)
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return Outcome{}, err
	}
	// The scratch folder lies beside the traces, where ranks on other hosts can reach it too.
	scratch, err := os.MkdirTemp(dir, ".capture-")
	if err != nil {
		return Outcome{}, err
	}
	defer os.RemoveAll(scratch)

	command := exec.Command(program.Args[0], program.Args[1:]...)
	command.Stdin, command.Stdout, command.Stderr = program.In, program.Out, program.Err
	if errors.Is(command.Err, exec.ErrDot) {
		command.Err = nil // The user's PATH has the working folder, and a shell would run the program too.
	}
	if command.Env, err = install(options, dir, scratch); err != nil {
		return Outcome{}, err
	}
	end, err := runToEnd(command)
	if err != nil {
		return Outcome{}, err
	}
	statuses := readStatuses(scratch)
	return Outcome{
		ExitStatus:  end.exitStatus(),
		Interrupted: end.interrupted,
		HasSteps:    anyOf(statuses, func(s status) bool { return s.StepsRecorded > 0 }),
		Notes:       explain(statuses, options, end),
	}, nil
}

// install writes the Python module into scratch, and returns the environment in which Python loads it.
func install(options Options, dir, scratch string) ([]string, error) {
	// Under this name the module's frames count as a library's in a trace, and not as the user's own.
	library := filepath.Join(scratch, "site-packages")
	files, err := fs.Sub(pythonFiles, "python")
	if err != nil {
		return nil, err
	}
	if err := os.CopyFS(library, files); err != nil {
		return nil, err
	}
	settings, err := json.Marshal(struct {
		Options
		TraceFolder  string `json:"trace_folder"`
		StatusFolder string `json:"status_folder"`
	}{options, dir, scratch})
	if err != nil {
		return nil, err
	}
	path := library
	if inherited := os.Getenv("PYTHONPATH"); inherited != "" {
		path += string(os.PathListSeparator) + inherited
	}
	return append(os.Environ(), "PYTHONPATH="+path, "VELOQ_CAPTURE="+string(settings)), nil
}
