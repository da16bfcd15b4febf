package main

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"veloq-lsp/analysis"
	"veloq-lsp/analysis/result"
	"veloq-lsp/diagnostics"
	"veloq-lsp/internal/explain"
	"veloq-lsp/internal/output"
)

// commandCodes are the codes that only a one-query command raises.
var commandCodes explain.Catalog

var (
	codeUnknownFormat = commandCodes.Add(diagnostics.Error, "cli.unknown-format",
		"`--format` names no output format.",
		"A one-query command writes `json` (the default), `csv`, or `table` (also `tbl`). It also writes `html`, `flat-csv` and, for `tracks`, `perfetto`. For Markdown, put the query in a spec and use `run`.")
	codeSchemaFormat = commandCodes.Add(diagnostics.Error, "pytorch.command.unsupported-schema-format",
		"A JSON Schema was asked for in another format than JSON.",
		"A schema has no rows to make a table of. Leave out `--format`.")
)

var queryFormats = append([]string{"json"}, output.OneQueryNames()...)

// A queryOutput writes the outcome of a one-query command as VeloQ does: every failure is an envelope
// on standard output, and a line on standard error too unless the format is JSON. A terminal gets only that line.
type queryOutput struct {
	*console
	command    string // The name by which the source was called.
	format     string
	formatFlag *pflag.Flag
}

// sourceCommand returns the command that has a subcommand for each verb of the source.
func sourceCommand(c *console, source analysis.Source) *cobra.Command {
	out := &queryOutput{console: c, command: source.Name}
	command := &cobra.Command{
		Use:     source.Name + " VERB",
		Short:   "Query " + source.Doc,
		GroupID: queryGroup,
		// An unknown verb is the mistake to report, not the flags that follow it.
		FParseErrWhitelist: cobra.FParseErrWhitelist{UnknownFlags: true},
		Args:               cobra.ArbitraryArgs,
		RunE: func(command *cobra.Command, args []string) error {
			verbs := subcommands(command)
			message := "a verb is missing"
			if len(args) > 0 {
				message = fmt.Sprintf("unknown verb %q%s", args[0], suggest(args[0], verbs))
			}
			return out.usage(analysis.UnknownVerb, fmt.Sprintf("%s (verbs: %s)", message, strings.Join(verbs, ", ")))
		},
	}
	command.PersistentFlags().StringVar(&out.format, "format", "json", "the output: "+strings.Join(queryFormats, ", "))
	out.formatFlag = command.PersistentFlags().Lookup("format")
	complete(command, "format", queryFormats)
	command.SetFlagErrorFunc(func(command *cobra.Command, err error) error {
		if _, ok := errors.AsType[*pflag.NotExistError](err); ok {
			return out.usage(analysis.UnknownArgument, withNearestFlag(command, err).Error())
		}
		return out.usage(analysis.BadValue, err.Error())
	})
	for _, verb := range source.Verbs {
		command.AddCommand(verbCommand(out, cmp.Or(source.AliasOf, source.Name), verb))
	}
	return command
}

func verbCommand(out *queryOutput, source string, verb analysis.Verb) *cobra.Command {
	question := analysis.Question{Source: source, Verb: verb.Name, Keys: map[string][]string{}}
	command := &cobra.Command{Short: plainDoc(verb.Doc), Args: cobra.ArbitraryArgs}
	declareKeys(command, verb, &question)
	command.RunE = func(command *cobra.Command, args []string) error {
		if err := takeOperands(args, verb, &question); err != nil {
			return out.usage(err.Kind, err.Message+"; usage: "+command.UseLine())
		}
		answer, err := withTypedTraces(out.writing(strings.ToLower(out.format)), func(w *analysis.Workspace) (result.Answer, error) {
			if err := w.Validate(question); err != nil {
				return result.Answer{}, err
			}
			switch _, known := out.rowFormat(); {
			case strings.EqualFold(out.format, "json"):
			case !known:
				return failure(codeUnknownFormat, "--format %q is unknown; use one of %s", out.format, strings.Join(queryFormats, ", ")), nil
			case verb.NoTrace:
				answer := failure(codeSchemaFormat, "--format %s: a schema is written as json only", out.format)
				answer.Source, answer.Verb = source, verb.Name
				return answer, nil
			}
			return w.Ask(command.Context(), question)
		})
		if wrong, ok := errors.AsType[*analysis.UsageError](err); ok {
			return out.usage(wrong.Kind, wrong.Message)
		} else if err != nil {
			return err
		}
		return out.write(answer)
	}
	return command
}

// takeOperands gives the question its trace, and the values of the verb's positional key.
func takeOperands(args []string, verb analysis.Verb, question *analysis.Question) *analysis.UsageError {
	if question.BaselineRuns && len(question.Keys["baseline"]) > 1 {
		return &analysis.UsageError{Kind: analysis.ArgumentConflict, Message: "--baseline-runs stands in for --baseline, and may be given once"}
	}
	if !verb.NoTrace && !question.Runs {
		if len(args) == 0 {
			return &analysis.UsageError{Kind: analysis.MissingArgument, Message: "TRACE is required"}
		}
		question.Trace, args = args[0], args[1:]
	}
	for _, key := range verb.Keys {
		if key.Positional && len(args) > 0 {
			taken := 1
			if key.Kind == analysis.ListKey {
				taken = len(args)
			}
			question.Keys[key.Name], args = append(question.Keys[key.Name], args[:taken]...), args[taken:]
		}
	}
	if len(args) > 0 && question.Runs {
		return &analysis.UsageError{
			Kind: analysis.UnknownArgument, Message: fmt.Sprintf("unexpected argument %q (--runs stands in for TRACE, and its glob needs quotes)", args[0]),
		}
	}
	if len(args) > 0 {
		return &analysis.UsageError{
			Kind:    analysis.UnknownArgument,
			Message: fmt.Sprintf("unexpected argument %q (for a trace of several files, name their folder or quote a glob)", args[0]),
		}
	}
	return nil
}

func failure(code diagnostics.Code, format string, args ...any) result.Answer {
	return result.Answer{Error: &result.Note{Code: code.Name, Message: fmt.Sprintf(format, args...)}}
}

func (o *queryOutput) usage(kind analysis.UsageKind, message string) error {
	err := o.write(result.Answer{Error: &result.Note{Message: message, Chain: []string{"clap::ErrorKind::" + string(kind)}}})
	if errors.Is(err, exitFailed) {
		return exitWrongCall
	}
	return err
}

// rowFormat returns the chosen format. It reports false for JSON, and for a name that one-query commands do not know.
func (o *queryOutput) rowFormat() (output.Format, bool) {
	format, ok := output.Find(strings.ToLower(o.format))
	return format, ok && format.OneQuery
}

func (o *queryOutput) write(answer result.Answer) error {
	if answer.Source != "" {
		answer.Source = o.command
	}
	format, asRows := o.rowFormat()
	var err error
	hasResult := answer.Table != nil || answer.Data != nil
	// An envelope would bury the message for someone at a terminal, and would be a broken file in a format that VeloQ lacks.
	_, atTerminal := terminalWidth(o.out)
	onlyMessage := !hasResult && answer.Error != nil && (atTerminal && (asRows || !o.formatFlag.Changed) || asRows && !format.FailsWithEnvelope)
	switch {
	case onlyMessage:
	case asRows && hasResult:
		rows := answer
		if format.Terminal {
			rows.Error = nil // It is printed below.
		}
		err = format.Write(o.out, output.Content{Answers: []result.Answer{rows}, Layout: o.layout(), Trace: answer.TracePath})
	default:
		err = result.WriteEnvelope(o.out, answer)
	}
	if asRows || onlyMessage {
		for _, warning := range answer.Warnings {
			o.note("warning: ", warning)
		}
		if answer.Error != nil {
			o.note("", *answer.Error)
		}
	}
	if err == nil && answer.Error != nil {
		return exitFailed
	}
	return err
}

func (o *queryOutput) note(label string, note result.Note) {
	o.warnf("%s%s", label, note.Message)
	if note.Hint != "" {
		fmt.Fprintln(o.err, "  hint:", diagnostics.Printable(note.Hint))
	}
	for _, step := range note.NextSteps {
		fmt.Fprintln(o.err, "  try:", diagnostics.Printable(step.Command))
	}
}
