package main

import (
	"errors"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"veloq-lsp/analysis"
)

// declareKeys gives a verb's command its usage line and a flag for each key. The flags fill in question.
func declareKeys(command *cobra.Command, verb analysis.Verb, question *analysis.Question) {
	command.Use = verb.Name
	if !verb.NoTrace {
		command.Use += " TRACE"
	}
	flags := command.Flags()
	flags.SortFlags = false
	for _, key := range verb.Keys {
		flag := flags.VarPF(keyFlag{key, question.Keys}, key.Name, "", keyUsage(key))
		if key.Kind == analysis.BooleanKey {
			flag.NoOptDefVal = "true"
		}
		if len(key.Choices) > 0 {
			complete(command, key.Name, key.Choices)
		}
		if key.Positional {
			flag.Hidden = true
			operand := strings.ToUpper(key.Name)
			command.Long = command.Short + "\n\n" + operand + ": " + flag.Usage
			if key.Kind == analysis.ListKey {
				operand += "..."
			}
			command.Use += " " + operand
		}
	}
	// In a spec these two stand beside the trace, not in the query. Only PyTorch traces have steps and kernels.
	if question.Source == "pytorch" && !verb.NoTrace {
		flags.StringVar(&question.Steps, "steps", "", "The operators, annotations or frames that match this `glob` stand in for ProfilerStep.")
		flags.StringArrayVar(&question.Classes, "class", nil, "A kernel class, as `name=globs`, ahead of the built-in ones. May be repeated.")
		flags.StringVar(&question.Capture, "capture", "", "The `path` of a trace of the graphs' capture. The kernels of their replays get its operators and shapes.")
		flags.StringArrayVar(&question.Peaks, "peaks", nil, "The device's dense TFLOP/s and its GB/s, as `key=number`: bf16=989,gbps=3350.")
		declareRuns(flags, question)
	}
}

// declareRuns adds the flags that name a trace or a baseline as repeated runs.
func declareRuns(flags *pflag.FlagSet, question *analysis.Question) {
	flags.Func("runs", "In place of TRACE, a `glob` of repeated runs: each file or folder that it matches is one.", func(glob string) error {
		if question.Runs {
			return errors.New("it may be given once; write the runs as one glob, such as '{a,b}'")
		}
		question.Trace, question.Runs = glob, true
		return nil
	})
	flags.Func("baseline-runs", "In place of --baseline, a `glob` of repeated runs to compare with.", func(glob string) error {
		question.Keys["baseline"], question.BaselineRuns = append(question.Keys["baseline"], glob), true
		return nil
	})
}

func keyUsage(key analysis.Key) string {
	if key.Name == "baseline" { // In a spec it is the name of a trace.
		return "The `path` of a second trace. Rows gain its figures, and their change from it."
	}
	usage := plainDoc(key.Doc)
	if len(key.Choices) > 0 {
		usage += " Values: " + strings.Join(key.Choices, ", ") + "."
	}
	if key.Required {
		usage += " Required."
	}
	return usage
}

// plainDoc drops Markdown's code quotes, which in a flag's usage would name its value.
func plainDoc(markdown string) string { return strings.ReplaceAll(markdown, "`", "") }

// A keyFlag collects the words given for a key. They are parsed as a spec's are, when the question is asked.
type keyFlag struct {
	key   analysis.Key
	words map[string][]string
}

func (f keyFlag) String() string { return f.key.Default }
func (f keyFlag) Type() string   { return string(f.key.Kind) }

func (f keyFlag) Set(word string) error {
	f.words[f.key.Name] = append(f.words[f.key.Name], word)
	return nil
}
