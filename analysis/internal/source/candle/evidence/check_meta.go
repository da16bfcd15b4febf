package evidence

import (
	"fmt"
	"maps"
)

func (c *checker) checkProvenance() {
	if c.lost[kindMeta] {
		return
	}
	if member, flaw := c.meta.flaw(); flaw != "" {
		c.raise(codeProvenanceInvalid, c.meta.Place, member, "%s", flaw)
	}
}

// flaw returns the first thing that is wrong with p, and the member that holds it.
func (p *Provenance) flaw() (member, flaw string) {
	for _, text := range [][2]string{
		{"run_id", p.RunID}, {"correlation_id", p.CorrelationID}, {"entrypoint", p.Entrypoint},
		{"timestamp", p.Timestamp}, {"device", p.Device},
	} {
		if blank(text[1]) {
			return text[0], "run provenance " + text[0] + " must not be empty"
		}
	}
	switch {
	case p.CaptureStep == 0:
		return "capture_step", "capture_step must be one-based and greater than zero"
	case p.WarmupSteps >= p.CaptureStep:
		return "warmup_steps", fmt.Sprintf("warmup_steps (%d) must be fewer than the one-based capture_step (%d)", p.WarmupSteps, p.CaptureStep)
	case p.Identity != nil && p.Identity.flaw() != "":
		return "comparison_identity", "comparison identity " + p.Identity.flaw()
	}
	return "", ""
}

func (id *Identity) flaw() string {
	for _, text := range [][2]string{
		{"workload_id", id.Workload}, {"model_id", id.Model}, {"config_id", id.Config}, {"data_id", id.Data},
		{"seed_policy", id.SeedPolicy}, {"precision", id.Precision}, {"device_state", id.DeviceState},
	} {
		if blank(text[1]) {
			return text[0] + " must not be empty"
		}
	}
	switch {
	case id.Implementation != nil && blank(*id.Implementation):
		return "implementation_id must not be empty when declared"
	case id.Pair != nil && blank(*id.Pair):
		return "pair_id must not be empty when declared"
	case id.PhysicalBatch == 0:
		return "physical_batch must be greater than zero"
	case id.AccumulationSteps == 0:
		return "accumulation_steps must be greater than zero"
	}
	return ""
}

func (s *stream) spansByName() map[string]int {
	counts := map[string]int{}
	for _, span := range s.spans {
		counts[span.Name]++
	}
	return counts
}

// checkLabels checks the span names that the contract promises, and their division between GPU and CPU.
func (c *checker) checkLabels() {
	if c.lost[kindMeta] {
		return
	}
	const member = "required_semantic_labels"
	contract, counts := &c.meta.Contract, c.spansByName()
	required := set[string]{}
	for _, label := range contract.RequiredLabels {
		if blank(label) {
			c.raise(c.excusable(codeEmptyLabel), contract.Place, member, "required semantic labels must not be empty")
		}
		if required.again(label) {
			c.raise(c.excusable(codeDuplicateLabel), contract.Place, member, "required semantic label `%s` is declared more than once", label)
		}
		if n := counts[label]; n > 1 || n == 0 && c.hasAll(kindSpanStart) {
			c.raise(c.excusable(codeLabelCardinality), contract.Place, member,
				"required semantic label `%s` must occur exactly once; observed %d", label, n)
		}
	}

	classified := set[string]{}
	checkClass := func(class, member string, labels []string) {
		inClass := set[string]{}
		for _, label := range labels {
			if blank(label) {
				c.raise(c.excusable(codeEmptyClass), contract.Place, member, "%s semantic labels must not be empty", class)
			}
			if inClass.again(label) {
				c.raise(c.excusable(codeDuplicateClass), contract.Place, member, "%s semantic label `%s` is declared more than once", class, label)
			}
			if !required[label] {
				c.raise(c.excusable(codeUnrequiredClass), contract.Place, member, "%s semantic label `%s` is not a required application label", class, label)
			}
			if classified.again(label) {
				c.raise(c.excusable(codeOverlappingClass), contract.Place, member, "semantic label `%s` is classified as both GPU-expected and CPU-only", label)
			}
		}
	}
	checkClass("GPU-expected", "gpu_expected_semantic_labels", contract.GPULabels)
	checkClass("CPU-only", "cpu_only_semantic_labels", contract.CPULabels)
	if len(classified) > 0 && !maps.Equal(classified, required) {
		c.raise(c.excusable(codeIncompletePartition), contract.Place, member,
			"GPU-expected and CPU-only semantic labels must partition all required application labels")
	}
}
