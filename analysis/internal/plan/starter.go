package plan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"veloq-lsp/analysis/internal/document"
	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/plan/expr"
	"veloq-lsp/analysis/internal/plan/model"
	"veloq-lsp/analysis/internal/plan/resolve"
)

// IsModelConfig reports whether a file that starts with head is the config.json of a Hugging Face model.
func IsModelConfig(head []byte) bool { return model.IsConfig(head) }

// Choices are what a starter plans for. A zero value leaves the choice to the starter.
type Choices struct {
	Memory                 string  // A size, such as 80GB.
	Server                 *Server // It gives the device, instead of Memory.
	Context, Sequences, TP uint64
	KVType                 string
}

// Check returns an error for choices that no model could be planned with.
func (c Choices) Check() error {
	if c.Memory != "" {
		if c.Server != nil {
			return errors.New("the memory and a server's device cannot both be given")
		}
		const least = 1 << 20 // Less is a size whose unit was forgotten.
		if bytes, err := expr.ParseSize(c.Memory); err != nil && strings.HasSuffix(c.Memory, ".json") {
			return errors.New("the memory is a size; to take it from a server's reply to /health, use --device")
		} else if err != nil {
			return fmt.Errorf("the memory %w", err)
		} else if bytes < least {
			return fmt.Errorf("a memory of %s is only %s; give a size with its unit, such as 80GB, or the MiB that nvidia-smi prints", c.Memory, human.Plural(int64(bytes), "byte"))
		}
	}
	if _, ok := kvTypeName(c.KVType); !ok {
		return fmt.Errorf("%.40q is no type of a KV cache; there are %s", c.KVType, strings.Join(kvTypes, ", "))
	}
	return nil
}

// kvTypeName returns the one of kvTypes that a spelling stands for. No spelling stands for the first.
func kvTypeName(spelling string) (string, bool) {
	wanted, _ := typeNamed(strings.ToLower(cmp.Or(spelling, kvTypes[0])))
	for _, name := range kvTypes {
		if elementType, _ := typeNamed(name); elementType == wanted {
			return name, true
		}
	}
	return "", false
}

// A Checkpoint is the files that describe a model.
type Checkpoint struct {
	Config string
	// QuantizerFile is the name of a file beside the config in which a quantizer left its settings, if there is one.
	QuantizerFile string
	// Index reads model.safetensors.index.json. It is nil if there is none.
	Index func() (string, error)
}

const (
	defaultContext   = 8192
	defaultSequences = 16 // Or as many as fit, if that is fewer.
	// defaultReserve leaves engines the 90% of a device that Ferrum and vLLM use by default.
	defaultReserve = "memory / 10"
)

// commonDevices are sizes in GiB.
var commonDevices = []uint64{24, 48, 80, 141, 192}

// Starter returns a manifest for a model, and paragraphs that tell its user the answer and what it rests on.
// The error says why there can be none. That the model does not fit is an answer, and no error.
func Starter(ctx context.Context, checkpoint Checkpoint, choices Choices) (manifest string, notes []string, err error) {
	if err := choices.Check(); err != nil {
		return "", nil, err
	}
	m, err := model.Read(checkpoint.Config)
	if err != nil {
		return "", nil, err
	}
	if checkpoint.QuantizerFile != "" && !m.IsQuantized() {
		return "", nil, fmt.Errorf("it has no quantization_config, but %s lies beside it; copy that file's settings there, with their quant_method", checkpoint.QuantizerFile)
	}
	s := starter{ctx, m, choices.settings(m)}
	if err := m.CheckTP(s.settings.TP); err != nil {
		return "", nil, err
	}
	if s.settings.IsAssumed {
		if err := s.assumeDevice(); err != nil {
			return "", nil, err
		}
	}
	memory, err := s.memory(s.settings)
	if err != nil {
		return "", nil, err
	}
	if choices.Sequences == 0 {
		s.settings.Sequences = max(1, min(memory.FittingSequences, defaultSequences))
	}
	s.note(m.Caveats()...)
	if allowed := m.Context(); allowed > 0 && s.settings.Context > allowed {
		s.note(fmt.Sprintf("Warning: the context is longer than the %s tokens that the model's config allows.", human.Count(int64(allowed))))
	}
	if reported := s.settings.ServerStaticBytes; reported > 0 {
		s.note(describeServer(reported, memory.Static))
	}
	if checkpoint.Index != nil {
		s.compareIndex(checkpoint.Index)
	}

	e, err := s.evaluate(s.settings)
	if err != nil {
		return "", nil, err
	}
	e.findLongestSequence()
	answer := e.memoryVerdict()
	if e.study != nil {
		answer = e.fitHeadline()
	}
	return e.root.tree.Text, slices.Concat([]string{answer, m.Description()}, s.settings.Notes), ctx.Err()
}

// settings returns the choices with their defaults. The memory and the sequences may yet be fitted to the model.
func (c Choices) settings(m *model.Model) model.Settings {
	s := model.Settings{
		Backend: "cuda", Memory: c.Memory, Reserve: defaultReserve, IsAssumed: c.Memory == "" && c.Server == nil,
		Context: cmp.Or(c.Context, min(cmp.Or(m.Context(), defaultContext), defaultContext)), Sequences: cmp.Or(c.Sequences, 1), TP: cmp.Or(c.TP, 1),
	}
	s.KVType, _ = kvTypeName(c.KVType)
	if server := c.Server; server != nil {
		s.Backend, s.Memory, s.WholeContext, s.ServerStaticBytes = server.backend, fmt.Sprint(server.capacity), true, server.static
		if server.usable > 0 {
			s.Reserve = fmt.Sprint(server.capacity - server.usable)
		}
	}
	return s
}

// A starter is a manifest in the making.
type starter struct {
	ctx      context.Context
	model    *model.Model
	settings model.Settings
}

func (s *starter) note(paragraphs ...string) {
	s.settings.Notes = append(s.settings.Notes, paragraphs...)
}

// evaluate plans the model with some settings. Without an error there is a memory plan, whether or not it fits.
func (s *starter) evaluate(settings model.Settings) (*evaluation, error) {
	text, err := s.model.Manifest(settings)
	if err != nil {
		return nil, err
	}
	e := &evaluation{reader: newReader(s.ctx, nil, parseFile(document.File{Text: text}, true), unsavedBuiltins())} // It includes no other file.
	if e.plan, err = resolve.Resolve(s.ctx, e.manifest(), 1); err != nil {
		return nil, err
	}
	if e.plan.Memory == nil {
		found := slices.Concat(e.root.diagnostics, e.diagnose())
		cause := found[slices.IndexFunc(found, isError)]
		return nil, fmt.Errorf("the model cannot be planned: %s [%s]", cause.Message, cause.Code)
	}
	return e, nil
}

func (s *starter) memory(settings model.Settings) (*resolve.Memory, error) {
	e, err := s.evaluate(settings)
	if err != nil {
		return nil, err
	}
	return e.plan.Memory, nil
}

// assumeDevice takes the smallest common device that holds the full load, or else as much memory as that needs.
func (s *starter) assumeDevice() error {
	s.settings.Memory = "1GiB"
	memory, err := s.memory(s.settings)
	if err != nil {
		return err
	}
	size := (memory.FullLoad+memory.FullLoad/9)>>30 + 1 // With the default reserve.
	remark := "No common device is that large, so spread the model over several with tp."
	if i, _ := slices.BinarySearch(commonDevices, size); i < len(commonDevices) {
		size, remark = commonDevices[i], "That is the smallest common size that fits."
	}
	s.settings.Memory = fmt.Sprint(size, "GiB")
	s.note(fmt.Sprintf("The device is assumed to have %d GiB, as no --memory was given. %s It says nothing of your own device.", size, remark))
	return nil
}

// compareIndex notes how the weights of the whole model compare with the checkpoint's size. An unusable index only loses that check.
func (s *starter) compareIndex(read func() (string, error)) {
	comparison, err := s.indexComparison(read)
	if err != nil {
		comparison = fmt.Sprintf("Warning: the weights were not compared with model.safetensors.index.json, as %v.", err)
	}
	s.note(comparison)
}

func (s *starter) indexComparison(read func() (string, error)) (string, error) {
	index, err := read()
	if err != nil {
		return "", fmt.Errorf("it cannot be read: %w", err)
	}
	whole := s.settings
	whole.TP = 1
	memory, err := s.memory(whole)
	if err != nil {
		return "", err
	}
	return s.model.CompareIndex(index, memory.WeightBytes())
}

func describeServer(reported, planned uint64) string {
	if reported == planned {
		return fmt.Sprintf("The server reports %s static bytes, exactly those of this plan.", human.Count(float64(reported)))
	}
	return fmt.Sprintf("The server reports %s static bytes, and this plan has %s. It may serve another model, or store this one differently.",
		human.Count(float64(reported)), human.Count(float64(planned)))
}
