package resolve

import (
	"errors"
	"slices"
	"strings"

	"veloq-lsp/analysis/internal/human"
)

// A Verdict is how one provider fared for one node.
type Verdict struct {
	Provider     *Provider
	Incompatible []Reason
	// Storage is set if no available profile suits the provider or, once another is selected, a chosen profile does not.
	Storage  *Reason
	Estimate *Estimate // Nil if the provider did not get that far.

	wanted     []Profile // What it lacked, if no available profile suits it.
	claims     []claim   // On the node's values, one per resource. Set for a candidate only.
	workspaces [len(WorkspaceKinds)]profileSet
}

// A claim is the profiles that a candidate accepts for one resource.
type claim struct {
	resource *Resource
	profiles profileSet
}

// IsCandidate reports whether the provider took part in the selection.
func (v *Verdict) IsCandidate() bool { return v.claims != nil }

// Reasons returns all that speaks against the provider.
func (v *Verdict) Reasons() []Reason {
	if v.Storage != nil {
		return []Reason{*v.Storage}
	}
	return v.Incompatible
}

// Objection returns the reasons as one phrase, to follow the provider's id.
func (v *Verdict) Objection() string {
	var texts []string
	for _, reason := range v.Reasons() {
		texts = append(texts, reason.String())
	}
	return strings.Join(texts, "; ")
}

// withRejections adds a note on each provider that something speaks against.
func (p *Problem) withRejections() *Problem {
	for _, verdict := range p.Node.Verdicts {
		if objection := verdict.Objection(); objection != "" {
			p.note(at(verdict.Provider.Origin, "provider_id"), "%s %s", verdict.Provider.ID, objection)
		}
	}
	return p
}

// judgeCompatibility gives each provider a verdict, and reports whether any is compatible.
func (r *resolver) judgeCompatibility(n *NodePlan) bool {
	need, compatible, anyVersion := r.needsOf(n), false, false
	unheld := need.capabilities
	for _, provider := range n.Offer.Providers {
		verdict := &Verdict{Provider: provider, Incompatible: need.unmet(n.Offer.Operation, provider)}
		n.Verdicts = append(n.Verdicts, verdict)
		compatible = compatible || verdict.Incompatible == nil
		anyVersion = anyVersion || provider.Version.satisfies(need.version)
		unheld = without(unheld, provider.Capabilities)
	}
	switch {
	case compatible:
	case !anyVersion || !n.Offer.Version.satisfies(need.version):
		n.report(OperationVersion, n.place("required_version"), "%s has version %s, which does not satisfy %s", n.Offer.ID, n.Offer.Version, need.version).withRejections()
	case r.Catalog.Partial:
	case unheld != nil:
		n.report(NoneCompatible, n.place("required_capabilities", slices.Index(n.Node.Capabilities, unheld[0])), "no provider of %s has %s", n.Offer.ID, human.List(unheld)).
			about(unheld...).withRejections()
	default:
		first := n.Verdicts[0]
		n.report(NoneCompatible, n.place("operation_id"), "no provider of %s is compatible: %s %s", n.Offer.ID, first.Provider.ID, first.Objection()).withRejections()
	}
	return compatible
}

// findCandidates estimates the compatible providers, and keeps those whose storage is available.
func (r *resolver) findCandidates(n *NodePlan) {
	var rejected *Verdict
	for _, verdict := range n.Verdicts {
		if verdict.Incompatible != nil {
			continue
		}
		claims := r.claimValues(n, verdict)
		if verdict.Storage == nil {
			if verdict.Estimate = r.estimate(n, verdict.Provider); verdict.Estimate == nil {
				n.dropCandidates() // A failed estimate fails the node, whatever the other providers say.
				return
			}
			r.claimWorkspaces(n, verdict)
		}
		if verdict.Storage == nil {
			verdict.claims = claims
		} else if rejected == nil || len(verdict.wanted) > 0 && len(rejected.wanted) == 0 {
			rejected = verdict
		}
	}
	if !slices.ContainsFunc(n.Verdicts, (*Verdict).IsCandidate) && !r.Catalog.Partial {
		n.report(NoStorage, n.place("operation_id"), "no provider has storage that the device and the policy both offer: %s %s", rejected.Provider.ID, rejected.Storage.Message).
			withRejections().Profiles = rejected.wanted
	}
}

func (n *NodePlan) dropCandidates() {
	for _, verdict := range n.Verdicts {
		verdict.claims = nil
	}
}

// A shortfall collects the resources for which a provider finds no profile.
type shortfall struct {
	resources []string
	wanted    []Profile
	hopeless  bool // A slot has no storage binding at all.
}

func (s *shortfall) add(resource string, requirement Requirement) {
	s.resources = append(s.resources, resource)
	if len(requirement.Profiles) == 0 {
		s.hopeless = true
	} else if !slices.ContainsFunc(requirement.Profiles, func(p Profile) bool { return slices.Contains(s.wanted, p) }) {
		s.wanted = append(s.wanted, requirement.Profiles[0])
	}
}

func (s *shortfall) reject(verdict *Verdict) {
	switch {
	case s.hopeless:
		verdict.Storage = storageReason(s.resources, "has no storage binding for %s", human.List(Set(s.resources...)))
	case s.resources != nil:
		verdict.Storage, verdict.wanted = storageReason(s.resources, "needs %s for %s", human.List(s.wanted), human.List(Set(s.resources...))), s.wanted
	}
}

// claimValues returns the profiles that a provider accepts for the node's values. It is never nil.
func (r *resolver) claimValues(n *NodePlan, verdict *Verdict) []claim {
	claims := []claim{}
	var lacking shortfall
	for _, b := range n.Bindings {
		if b.Value == nil || b.Value.Resource == nil {
			continue
		}
		var requirement Requirement
		if slot := verdict.Provider.slot(b.Role, uint64(b.Ordinal)); slot != nil {
			requirement = slot.Storage
		}
		resource, profiles := b.Value.Resource, r.available(requirement)
		if profiles == 0 {
			lacking.add(resource.ID, requirement)
		}
		if i := slices.IndexFunc(claims, func(c claim) bool { return c.resource == resource }); i >= 0 {
			claims[i].profiles &= profiles
		} else {
			claims = append(claims, claim{resource, profiles})
		}
	}
	lacking.reject(verdict)
	return claims
}

func (r *resolver) claimWorkspaces(n *NodePlan, verdict *Verdict) {
	var lacking shortfall
	for _, kind := range WorkspaceKinds {
		if workspace := verdict.Estimate.Workspaces[kind]; workspace != nil {
			if verdict.workspaces[kind] = r.available(workspace.Storage); verdict.workspaces[kind] == 0 {
				lacking.add(resourceID(kind.String(), n.Node.ID), workspace.Storage)
			}
		}
	}
	lacking.reject(verdict)
}

// estimate returns a provider's valid estimate, or nil.
func (r *resolver) estimate(n *NodePlan, provider *Provider) *Estimate {
	contract, estimator := n.Offer.Resources, r.Catalog.Estimators[provider.ID]
	if estimator == nil {
		for _, kind := range WorkspaceKinds {
			if contract.presence(kind) != Required {
				continue
			}
			if !r.Catalog.Partial {
				n.report(estimateMissing, n.place("operation_id"), "%s has no estimator, but its operation requires a %s workspace", provider.ID, kind).
					hint("add one under catalog.estimators").note(at(provider.Origin, "provider_id"), "the provider")
			}
			return nil
		}
		return &Estimate{Alignment: contract.Alignment}
	}
	estimate, err := estimator(n)
	if errors.Is(err, ErrUnknown) {
		return nil
	}
	if err != nil {
		problem := n.report(estimateFailed, n.place("operation_id"), "%s cannot run this node: %v", provider.ID, err)
		if refusal := (*EstimateError)(nil); errors.As(err, &refusal) {
			problem.note(refusal.At, "the estimator's rule")
		}
		return nil
	}
	if !n.checkEstimate(provider, &estimate) {
		return nil
	}
	return &estimate
}

func (n *NodePlan) checkEstimate(provider *Provider, estimate *Estimate) bool {
	before, contract, place := len(n.problems), n.Offer.Resources, n.place("operation_id")
	if alignment := estimate.Alignment; !IsPowerOfTwo(alignment) {
		n.report(estimateInvalid, place, "%s aligns values to %d, which is not a power of two", provider.ID, alignment).
			note(at(estimate.Origin, "value_alignment_bytes"), "the estimator")
	} else if alignment < contract.Alignment {
		n.report(estimateAlignment, place, "%s aligns values to %d, but its operation asks for a multiple of %d", provider.ID, alignment, contract.Alignment).
			note(at(estimate.Origin, "value_alignment_bytes"), "the estimator")
	}
	for _, kind := range WorkspaceKinds {
		var problem *Problem
		switch workspace, presence := estimate.Workspaces[kind], contract.presence(kind); {
		case workspace == nil && presence == Required:
			problem = n.report(estimatePresence, place, "%s has no %s workspace, which its operation requires", provider.ID, kind)
		case workspace == nil:
		case presence == Forbidden:
			problem = n.report(estimatePresence, place, "%s has a %s workspace, which its operation forbids", provider.ID, kind)
		case workspace.check(kind) != nil:
			problem = n.report(estimateInvalid, place, "the %s workspace of %s is invalid: %v", kind, provider.ID, workspace.check(kind))
		}
		if problem != nil {
			problem.note(keyAt(estimate.Origin, kind.String()), "the estimator")
		}
	}
	return len(n.problems) == before
}
