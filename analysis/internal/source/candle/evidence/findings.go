package evidence

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"veloq-lsp/diagnostics"
)

// A Finding is a conclusion, with how far its evidence can be trusted.
type Finding struct {
	Code          string   `json:"code"`
	Summary       string   `json:"summary"`
	Source        string   `json:"source"`
	Requires      []string `json:"requires"`
	Qualification Level    `json:"qualification"`
}

// A Fact is one figure.
type Fact struct {
	Code       string    `json:"code"`
	Label      string    `json:"label"`
	Value      FactValue `json:"value"`
	Source     string    `json:"source"`
	Capability string    `json:"capability"`
}

// A FactValue is a number or a text. Its kind is duration_ns, bytes, count or text.
type FactValue struct {
	Kind  string         `json:"kind"`
	Value jsontext.Value `json:"value"`
}

func figure[N int | uint64](kind string, n N) FactValue {
	return FactValue{kind, strconv.AppendUint(nil, uint64(n), 10)}
}

func (p *Packet) facts(activations int) []Fact {
	var facts []Fact
	if p.Graph != nil {
		facts = append(facts, Fact{"outer_wall_time", "Measured region wall time", figure("duration_ns", p.Graph.Summary.WallTime), "measured_span", canWallTime})
	}
	if contract := p.Provenance.Contract.Manifest; contract != nil && p.Capabilities[canGradients].available() {
		const source = "capture_contract.gradient_contract"
		digest, _ := jsontext.AppendQuote(nil, contract.Digest) // It was read as valid UTF-8.
		facts = append(facts,
			Fact{"gradient_manifest_sha256", "Gradient manifest SHA-256", FactValue{"text", digest}, source, "gradients"},
			Fact{"gradient_manifest_entries", "Expected gradient parameters", figure("count", len(contract.Expected)), source, "gradients"},
			Fact{"gradient_family_expectations", "Gradient family expectations", figure("count", len(contract.Families)), source, "gradients"})
	}
	if p.Graph != nil && len(p.Graph.Gradients) > 0 {
		others := slices.DeleteFunc(slices.Clone(p.Graph.Gradients), func(g Gradient) bool { return g.State == Present })
		facts = append(facts, Fact{"gradient_observations", "Non-present gradient observations", figure("count", len(others)), "trace.gradient", "gradients"})
	}
	if peak := p.PeakLiveBytes(); peak != nil && p.Capabilities[canLogicalMemory].available() {
		facts = append(facts, Fact{"logical_peak_live_bytes", "Peak live logical storage", figure("bytes", *peak), "logical_storage_lifetimes", "logical_memory"})
	}
	if p.Capabilities[canActivations].available() {
		facts = append(facts, Fact{"activation_operations", "Observed activation-producing operations", figure("count", activations), "trace activation category links", "activations"})
	}
	return facts
}

func (p *Packet) findings(activations []Activation) []Finding {
	if p.Graph == nil {
		return nil
	}
	ms := func(ns uint64) float64 { return float64(ns) / 1e6 }
	var findings []Finding
	if costs := p.Graph.Summary.SlowestHost; len(costs) > 0 {
		c := costs[0]
		summary := fmt.Sprintf("`%s` has the largest observed measured-scope host self-time "+
			"(%.2f ms overlap-clipped, %.2f ms full self-time; `%s` span duration %.2f ms of %.2f ms full)",
			c.Name, ms(c.OverlapSelf), ms(c.Self), c.Scope, ms(c.Overlap), ms(c.Total))
		findings = append(findings, Finding{"largest_observed_host_self_time", summary, c.ID, []string{canHostTime}, p.Capabilities[canHostTime].Level})
	}
	if costs := p.Graph.Summary.SlowestDevice; len(costs) > 0 {
		c := costs[0]
		summary := fmt.Sprintf("`%s` has the largest observed device-busy interval union on `%s` (%.2f ms)", c.Name, c.Device, ms(c.Busy))
		findings = append(findings, Finding{"largest_observed_device_busy_time", summary, c.ID, []string{canDeviceTime}, p.Capabilities[canDeviceTime].Level})
	}
	if coverage := p.Capabilities[canActivations]; coverage.available() {
		a := slices.MinFunc(activations, func(a, b Activation) int { return cmp.Or(cmp.Compare(b.Duration, a.Duration), cmp.Compare(a.ID, b.ID)) })
		summary := fmt.Sprintf("`%s` has the largest observed activation-operation host duration (%.2f ms); this is not device time", a.Name, ms(a.Duration))
		findings = append(findings, Finding{"largest_activation_host_time", summary, a.ID, []string{"activations", canHostTime}, coverage.Level})
	}
	return findings
}

// gaps lists what the capture cannot show.
func (p *Packet) gaps() []string {
	gaps := set[string]{}
	for _, issue := range p.Health.Issues {
		if issue.Severity == diagnostics.Warning {
			gaps[issue.Message] = true
		}
	}
	for _, capability := range p.Capabilities {
		if capability.Level != Complete {
			gaps[capability.Reason] = true
		}
	}
	return sortedKeys(gaps)
}
