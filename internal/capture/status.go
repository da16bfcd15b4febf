package capture

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A status says how far one Python process came. The class Status in status.py writes it.
type status struct {
	ImportedTorch bool   `json:"imported_torch"`
	StepsSeen     int    `json:"steps_seen"`   // Before the recording began.
	Recording     bool   `json:"recording"`    // The profiler holds steps that are not saved yet.
	OwnProfiler   bool   `json:"own_profiler"` // The program started a profiler before ours had finished.
	OnMainThread  bool   `json:"on_main_thread"`
	Error         string `json:"error"`
	Trace         string `json:"trace"` // The path of its trace; empty if it wrote none.
	StepsRecorded int    `json:"steps_recorded"`
}

func readStatuses(dir string) (statuses []status) {
	entries, _ := os.ReadDir(dir) // A program that has deleted the folder leaves nothing to tell.
	for _, entry := range entries {
		if !strings.HasSuffix(entry.Name(), ".json") {
			continue
		}
		var s status
		if data, err := os.ReadFile(filepath.Join(dir, entry.Name())); err == nil && json.Unmarshal(data, &s) == nil {
			statuses = append(statuses, s)
		}
	}
	return statuses
}

func anyOf(statuses []status, test func(status) bool) bool {
	return slices.ContainsFunc(statuses, test)
}

// explain returns a note for each way in which the capture fell short. Ranks that fared alike share one.
func explain(statuses []status, options Options, end ending) []string {
	var notes []string
	stepsSeen := 0
	for _, s := range statuses {
		stepsSeen = max(stepsSeen, s.StepsSeen)
		if note := s.shortfall(options, end); note != "" {
			notes = append(notes, note)
		}
	}
	slices.Sort(notes)
	notes = slices.Compact(notes)

	switch {
	case len(notes) > 0:
		return notes
	case !anyOf(statuses, func(s status) bool { return s.Trace != "" }):
		return []string{"nothing was recorded: " + whyNothing(statuses, stepsSeen, options, end)}
	case end.exitStatus() != 0 && !end.interrupted:
		return []string{fmt.Sprintf("the program %s after its steps were recorded", end)}
	}
	return nil
}

// shortfall says why a process that took part did not record all the steps asked for, or returns "".
func (s status) shortfall(options Options, end ending) string {
	switch {
	case s.Error != "":
		return "the capture failed, and the program went on without it: " + s.Error
	case s.OwnProfiler && s.StepsRecorded < options.Record:
		return fmt.Sprintf("the program profiles itself already, and a process can run only one profiler, so the capture made way after %d of %d steps. "+
			"Give the program's own trace to 'veloq-lsp run', or turn its profiler off", s.StepsRecorded, options.Record)
	case !s.OnMainThread && s.StepsRecorded < options.Record:
		return fmt.Sprintf("%d of %d steps were recorded: the profiler follows one thread, and that thread took no more steps before it or the program ended",
			s.StepsRecorded, options.Record)
	case s.Recording:
		return fmt.Sprintf("the program %s before a process could save its steps, which are lost. That happens when a process is killed, or crashes outside Python", end)
	case s.Trace == "" || s.StepsRecorded == options.Record:
		return ""
	case s.StepsRecorded > 0:
		return fmt.Sprintf("the program %s after %d of the %d steps to record; those are kept", end, s.StepsRecorded, options.Record)
	case end.exitStatus() == 0:
		return fmt.Sprintf("no whole step was recorded: %s", tooFewSteps(s.StepsSeen, options, end))
	}
	return fmt.Sprintf("no whole step was recorded: the program %s in the first step to record. The part that ran is kept", end)
}

// whyNothing names the first thing that a capture needs and did not get.
func whyNothing(statuses []status, stepsSeen int, options Options, end ending) string {
	switch {
	case len(statuses) == 0:
		return fmt.Sprintf("the program %s, and no Python process loaded the capture module. It needs Python 3.9 or later, started without -I, -E or -S, "+
			"and with the PYTHONPATH that capture sets", end)
	case !anyOf(statuses, func(s status) bool { return s.ImportedTorch }):
		return fmt.Sprintf("the program %s without having imported PyTorch", end)
	case stepsSeen == 0:
		return fmt.Sprintf("the program %s before any step. A step is an optimizer's step, or else a call of the outermost nn.Module", end)
	}
	return tooFewSteps(stepsSeen, options, end)
}

func tooFewSteps(stepsSeen int, options Options, end ending) string {
	return fmt.Sprintf("the program %s after step %d, and --skip %d leaves that out as warm-up. Lower --skip, or let it run longer", end, stepsSeen, options.Skip)
}
