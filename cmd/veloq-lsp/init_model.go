package main

import (
	"errors"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"veloq-lsp/analysis"
)

// planFlags adds the flags of init that say what a model is planned for.
func planFlags(command *cobra.Command) *analysis.PlanOptions {
	var options analysis.PlanOptions
	flags := command.Flags()
	flags.StringVar(&options.Memory, "memory", "", "for a model: the `size` of each device's memory, such as 80GB, 79.6GiB or 24564MiB (default: an assumed device)")
	flags.StringVar(&options.Device, "device", "", "for a model: take the device from this `file`, a Ferrum server's reply to /health")
	flags.Var((*positive)(&options.Context), "context", "for a model: the `tokens` of each sequence (default 8192, or the model's limit if that is less)")
	flags.Var((*positive)(&options.Sequences), "sequences", "for a model: the `number` of sequences that run at once (default: as many as fit, up to 16)")
	flags.Var((*positive)(&options.TP), "tp", "for a model: the `number` of devices that share it by tensor parallelism (default 1)")
	flags.StringVar(&options.KVType, "kv-type", "", "for a model: the `type` of the KV cache, which is f16, bf16, int8 or fp8 (default f16)")
	return &options
}

// isNamedAsPlan tells a plan manifest's name from that of another document.
func isNamedAsPlan(path string) bool {
	return strings.Contains(strings.ToLower(filepath.Base(path)), ".veloq-plan.")
}

// A positive is the value of a flag that takes a whole number above 0. It is 0 until the flag is given.
type positive uint64

func (p *positive) String() string { return strconv.FormatUint(uint64(*p), 10) }

func (p *positive) Type() string { return "number" }

func (p *positive) Set(text string) error {
	n, err := strconv.ParseUint(text, 10, 32)
	if err != nil || n == 0 {
		return errors.New("it takes a whole number from 1 to 4294967295, written out in digits")
	}
	*p = positive(n)
	return nil
}
