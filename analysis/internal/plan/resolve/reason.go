package resolve

import (
	"fmt"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/diagnostics"
)

// A Reason is one ground for rejecting a provider. It is evidence, not an error.
type Reason struct {
	Code    diagnostics.Code
	Message string // To follow the provider's id.

	variant string // Ferrum's name for it.
	data    object
}

// String returns the message and the code.
func (r Reason) String() string { return fmt.Sprintf("%s (%s)", r.Message, r.Code.Name) }

// MarshalJSON writes Ferrum's form.
func (r Reason) MarshalJSON() ([]byte, error) {
	if r.data == nil {
		return compact(r.variant)
	}
	return compact(object{r.variant: r.data})
}

var notRegistered = Reason{Code: rejectNotRegistered, Message: "is not a provider of this operation", variant: "not_registered"}

func storageReason(resources []string, format string, args ...any) *Reason {
	return &Reason{rejectStorage, fmt.Sprintf(format, args...), "storage_incompatible", object{"resource_ids": Set(resources...)}}
}

// needs is what one node asks of its provider.
type needs struct {
	version                            Version
	capabilities                       []string
	weightFormats, quantizationFormats []string
	determinism                        string
}

func (r *resolver) needsOf(n *NodePlan) needs {
	need := needs{version: n.requiredVersion(), capabilities: n.requiredCapabilities(), determinism: r.Policy.Determinism}
	for _, input := range n.Inputs {
		if input == nil {
			continue
		}
		for _, component := range input.components {
			if format := component.Encoding.FormatID; format != "" {
				need.quantizationFormats = Set(append(need.quantizationFormats, format)...)
				need.weightFormats = []string{r.weightFormat()}
			}
		}
	}
	return need
}

func (n *NodePlan) requiredVersion() Version {
	if n.Node.Version == (Version{}) {
		return n.Offer.Version
	}
	return n.Node.Version
}

func (n *NodePlan) requiredCapabilities() []string {
	if len(n.Node.Capabilities) == 0 {
		return n.Offer.Provider.Capabilities
	}
	return Set(append(Set(n.Node.Capabilities...), n.Offer.Provider.Capabilities...)...)
}

// unmet returns every reason why a provider does not meet the needs, in Ferrum's order.
func (need needs) unmet(operation *Operation, provider *Provider) (reasons []Reason) {
	add := func(code diagnostics.Code, variant string, data object, format string, args ...any) {
		reasons = append(reasons, Reason{code, fmt.Sprintf(format, args...), variant, data})
	}
	if !operation.Version.satisfies(need.version) {
		add(rejectOperationVersion, "operation_version_mismatch", object{"required": need.version, "available": operation.Version},
			"implements version %s of the operation, not %s", operation.Version, need.version)
	}
	if !provider.Version.satisfies(need.version) {
		add(rejectVersion, "provider_version_mismatch", object{"required": need.version, "available": provider.Version},
			"has version %s, not %s", provider.Version, need.version)
	}
	if lacking := without(need.capabilities, provider.Capabilities); lacking != nil {
		add(rejectCapabilities, "missing_capabilities", object{"capabilities": lacking}, "lacks %s", human.List(lacking))
	}
	if lacking := without(need.weightFormats, provider.WeightFormats); lacking != nil {
		add(rejectWeightFormat, "unsupported_weight_formats", object{"formats": lacking}, "does not read %s", human.List(lacking))
	}
	if lacking := without(need.quantizationFormats, provider.QuantizationFormats); lacking != nil {
		add(rejectQuantization, "unsupported_quantization_formats", object{"formats": lacking}, "does not read %s", human.List(lacking))
	}
	if need.determinism == BitwiseWithReplay && provider.Semantics.Replay != Replayable {
		add(rejectDeterminism, "insufficient_execution_determinism", object{"required": need.determinism, "available": provider.Semantics},
			"cannot be replayed, as the policy demands")
	}
	return reasons
}
