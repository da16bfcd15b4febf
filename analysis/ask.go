package analysis

import (
	"context"
	"fmt"
	"strings"

	"veloq-lsp/analysis/internal/query"
	"veloq-lsp/analysis/internal/schema"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/result"
	"veloq-lsp/internal/bug"
)

// A Question is one query as a command line gives it.
type Question struct {
	Source, Verb string
	Trace        string              // A file, folder or glob, relative to the working folder.
	Keys         map[string][]string // The words given for each key. The value of baseline is a path.
	Steps        string              // A glob on the names of the events that stand in for steps.
	Classes      []string            // Each NAME=GLOB[,GLOB…].
	Capture      string              // The path of a trace in which the graphs that Trace replays were captured.
	Peaks        []string            // Of the device, each KEY=NUMBER[,KEY=NUMBER…].

	// Runs says that each file or folder that Trace matches is one run of the job. BaselineRuns says so of the baseline.
	Runs, BaselineRuns bool
}

// A UsageError is a question that is wrong in form, whatever its trace holds.
type UsageError struct {
	Kind    UsageKind
	Message string
}

func (e *UsageError) Error() string { return e.Message }

// UsageKind classes a usage error, by the name that VeloQ's argument parser has for it.
type UsageKind string

// The kinds of usage error.
const (
	UnknownVerb      UsageKind = "InvalidSubcommand"
	UnknownArgument  UsageKind = "UnknownArgument"
	MissingArgument  UsageKind = "MissingRequiredArgument"
	BadValue         UsageKind = "ValueValidation"
	ArgumentConflict UsageKind = "ArgumentConflict"
)

func usagef(kind UsageKind, format string, args ...any) error {
	return &UsageError{kind, fmt.Sprintf(format, args...)}
}

// Validate returns the [*UsageError] that [Workspace.Ask] would, or nil. It reads no file.
func (w *Workspace) Validate(q Question) error {
	_, _, err := w.parseQuestion(q)
	return err
}

// Ask answers one question. What is wrong with its values or its trace is in the answer, worded for flags.
// The error is a [*UsageError], a cancellation or a bug.
func (w *Workspace) Ask(ctx context.Context, q Question) (result.Answer, error) {
	parsed, ref, err := w.parseQuestion(q)
	if err != nil {
		return result.Answer{}, err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	report, end := (&host{options: w.options, cancel: cancel}).Progress("Reading " + q.Trace)
	defer end()
	var outcome query.Outcome
	err = bug.Catch("answering", func() (err error) {
		outcome, err = w.engine.Ask(ctx, parsed, ref, report)
		return err
	})
	if err != nil {
		return result.Answer{}, err
	}
	return inFlags(outcome, parsed.Args, w.engine.Fields(parsed.Verb)), nil
}

func (w *Workspace) parseQuestion(q Question) (parsed query.Query, ref query.TraceRef, err error) {
	if parsed.Source, parsed.Verb, err = w.findVerb(q.Source, q.Verb); err != nil {
		return parsed, ref, err
	}
	if parsed.Args, err = parseKeys(q.Keys, w.engine.Fields(parsed.Verb)); err != nil {
		return parsed, ref, err
	}
	parsed.BaselineRuns = q.BaselineRuns
	ref = query.TraceRef{Patterns: []string{q.Trace}, Runs: q.Runs, Source: q.Source, Steps: q.Steps, Capture: q.Capture}
	if ref.Peaks, err = source.ParsePeaks(schema.SplitList(strings.Join(q.Peaks, ","))); err != nil {
		return parsed, ref, usagef(BadValue, "--peaks takes KEY=NUMBER[,KEY=NUMBER…]: %v", err)
	}
	for _, class := range q.Classes {
		name, globs, _ := strings.Cut(class, "=")
		if name == "" || globs == "" {
			return parsed, ref, usagef(BadValue, "--class takes NAME=GLOB[,GLOB…], not %q", class)
		}
		ref.Classes = append(ref.Classes, source.Class{Name: name, Globs: schema.SplitList(globs)})
	}
	return parsed, ref, nil
}

func (w *Workspace) findVerb(sourceName, verbName string) (source.Source, source.Verb, error) {
	for _, from := range w.engine.Sources() {
		for _, verb := range from.Verbs() {
			if from.Name() == sourceName && verb.Name == verbName {
				return from, verb, nil
			}
		}
	}
	return nil, source.Verb{}, usagef(UnknownVerb, "%q has no verb %q", sourceName, verbName)
}

func parseKeys(keys map[string][]string, fields []schema.Field) (schema.Args, error) {
	args := schema.Args{}
	for name := range keys {
		if _, ok := schema.Find(fields, name); !ok {
			return nil, usagef(UnknownArgument, "unknown flag --%s", name)
		}
	}
	for _, field := range fields {
		words, given := keys[field.Name]
		if !given {
			if field.Required {
				return nil, usagef(MissingArgument, "%s is required", flagName(field))
			}
			continue
		}
		value, err := field.Parse(words...)
		if err != nil {
			return nil, usagef(BadValue, "%s", strings.Replace(err.Error(), field.Name, flagName(field), 1))
		}
		if value != false {
			args[field.Name] = value
		}
	}
	if args.Int("limit") < 0 {
		return nil, usagef(BadValue, "--limit takes a whole number from 1, not %d", args.Int("limit"))
	}
	for _, field := range fields {
		// Two values that exclude each other have a code of their own; a switch against a value has none.
		if field.Kind == schema.Boolean && args.Has(field.Name) && args.Has(field.Excludes) {
			return nil, usagef(ArgumentConflict, "--%s cannot be used with --%s", field.Name, field.Excludes)
		}
	}
	return args, nil
}

func flagName(field schema.Field) string {
	if field.Positional {
		return strings.ToUpper(field.Name)
	}
	return "--" + field.Name
}
