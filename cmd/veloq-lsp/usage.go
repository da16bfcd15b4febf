package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"veloq-lsp/internal/spelling"
)

// unlimited is the most operands of a command that takes any number.
const unlimited = -1

// operands checks how many operands a command has.
func operands(least, most int) cobra.PositionalArgs {
	return func(command *cobra.Command, args []string) error {
		switch {
		case len(args) < least:
			return wrongCallf("an argument is missing; usage: %s", command.UseLine())
		case len(args) > most && most != unlimited:
			return wrongCallf("unexpected argument %q; usage: %s", args[most], command.UseLine())
		}
		return nil
	}
}

// oneOf checks that a command's one operand is among its ValidArgs.
func oneOf(command *cobra.Command, args []string) error {
	if err := operands(1, 1)(command, args); err != nil || slices.Contains(command.ValidArgs, args[0]) {
		return err
	}
	return wrongCallf("%s takes %s, not %q", command.Name(), strings.Join(command.ValidArgs, " or "), args[0])
}

// suggest returns the end of a message about an unknown word: the nearest candidate, if there is one.
func suggest(word string, candidates []string) string {
	if nearest, ok := spelling.Nearest(word, candidates); ok {
		return fmt.Sprintf("; did you mean %q?", nearest)
	}
	return ""
}

func subcommands(command *cobra.Command) []string {
	var names []string
	for _, sub := range command.Commands() {
		if sub.IsAvailableCommand() {
			names = append(names, sub.Name())
		}
	}
	return names
}

func withNearestFlag(command *cobra.Command, err error) error {
	unknown, ok := errors.AsType[*pflag.NotExistError](err)
	if !ok {
		return err
	}
	var names []string
	command.Flags().VisitAll(func(flag *pflag.Flag) { names = append(names, flag.Name) })
	if nearest, ok := spelling.Nearest(unknown.GetSpecifiedName(), names); ok {
		return fmt.Errorf("%w; did you mean --%s?", err, nearest)
	}
	return err
}

// A choice is a flag with a fixed set of values, in any letter case.
type choice struct {
	value  string
	values []string
}

// formatFlag adds --format to a command. The first format is the default.
func formatFlag(command *cobra.Command, formats ...string) *choice {
	format := &choice{formats[0], formats}
	command.Flags().Var(format, "format", "the output: "+strings.Join(formats, ", "))
	complete(command, "format", formats)
	return format
}

func (c *choice) String() string { return c.value }
func (c *choice) Type() string   { return "name" }

func (c *choice) Set(value string) error {
	if c.value = strings.ToLower(value); !slices.Contains(c.values, c.value) {
		return fmt.Errorf("use one of %s", strings.Join(c.values, ", "))
	}
	return nil
}

// complete has the shell offer values for a flag.
func complete(command *cobra.Command, flag string, values []string) {
	if err := command.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp)); err != nil {
		panic(err) // The flag is missing, or declared twice.
	}
}
