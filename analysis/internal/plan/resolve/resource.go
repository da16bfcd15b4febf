package resolve

import (
	"cmp"
	"fmt"
)

// A Resource is memory that is allocated as requests come: that of a value, or a workspace.
// All but its ID and Profile is set by the memory plan.
type Resource struct {
	ID          string
	Profile     Profile
	Usage       Usage
	ElementType ElementType
	Lifetime    Lifetime
	Alignment   uint64
	Demand      Formula

	maximumTokens uint64 // 0 for a workspace, which goes up to the policy's.
	zeroed        bool
	layout        string // Its fingerprint.
	firstUser     *NodePlan
	lastUser      *NodePlan
	origin        Origin
	index         int // Among the resolver's resources.
}

func resourceID(kind, name string) string { return "resource/" + kind + "/" + name }

func (r *Resource) rounded(bytes uint64) uint64 {
	return roundUp(roundUp(bytes, r.Alignment), r.Profile.BlockBytes)
}

// Least returns the bytes of one instance for one token of one sequence.
func (r *Resource) Least() uint64 {
	bytes, _ := r.Demand.at(leastShape)
	return r.rounded(bytes)
}

// Largest returns the bytes of one instance at its maximum shape, under a policy with these ceilings.
func (r *Resource) Largest(sequences, tokens uint64) uint64 {
	return r.rounded(r.Demand.largest(sequences, cmp.Or(r.maximumTokens, tokens)))
}

// describe writes what must agree between two uses of the resource.
func (r *Resource) describe() string {
	if r.Demand.Kind == ByTokens {
		return fmt.Sprintf("%d bytes per token, up to %d tokens, per %s", r.Demand.PerToken, r.maximumTokens, r.Lifetime)
	}
	return fmt.Sprintf("%d bytes per %s", r.Demand.Fixed, r.Lifetime)
}

// Workspace returns the resource of one of the selected provider's workspaces. It is nil without a memory plan.
func (n *NodePlan) Workspace(kind WorkspaceKind) *Resource { return n.workspaces[kind] }

// demandResources works out what each node asks of its values' resources and of its workspaces.
func (r *resolver) demandResources() {
	layouts := map[string]string{} // Fingerprints, which are slow to make and few.
	conflicted := map[*Resource]bool{}
	for _, node := range r.plan.Nodes {
		for _, b := range node.Bindings {
			resource := b.Value.Resource
			if resource == nil {
				continue
			}
			use := r.demandOf(b)
			if resource.firstUser == nil {
				resource.Usage, resource.ElementType, resource.Lifetime = b.Value.Usage, b.Value.Tensor.ElementType, use.Lifetime
				resource.Demand, resource.maximumTokens, resource.zeroed = use.Demand, use.maximumTokens, use.zeroed
				resource.layout, resource.firstUser = cachedFingerprint(layouts, b.Value.Tensor.Layout), node
			} else if !resource.sameDemand(&use) && !conflicted[resource] {
				conflicted[resource] = true
				r.problems.add(demandConflict, at(b.origin), "%s takes %s here, but %s in %s", resource.ID, use.describe(), resource.describe(), resource.firstUser.Node.ID).
					note(resource.firstUser.place("id"), "the first use")
			}
			resource.lastUser = node
			resource.Alignment = max(resource.Alignment, node.Selected.Estimate.Alignment)
		}
		for _, kind := range WorkspaceKinds {
			if workspace := node.Selected.Estimate.Workspaces[kind]; workspace != nil {
				resource := r.newResource(kind.String(), node.Node.ID, node.Node.Origin)
				resource.Profile = r.profiles[node.Selected.workspaces[kind].best()]
				resource.Usage, resource.ElementType, resource.Lifetime = Usage(kind.String()), "u8", workspace.Scope
				resource.Alignment, resource.Demand, resource.layout = workspace.Alignment, workspace.Formula, workspaceLayoutFingerprint
				resource.firstUser, resource.lastUser = node, node
				node.workspaces[kind] = resource
			}
		}
	}
}

func (r *Resource) sameDemand(other *Resource) bool {
	return r.Lifetime == other.Lifetime && r.maximumTokens == other.maximumTokens &&
		r.Demand.Fixed == other.Demand.Fixed && r.Demand.PerToken == other.Demand.PerToken
}

func cachedFingerprint(cache map[string]string, layout Layout) string {
	key := ""
	if layout.Kind != RowMajor {
		key = fmt.Sprint(layout)
	}
	if cache[key] == "" {
		cache[key] = layoutFingerprint(layout)
	}
	return cache[key]
}

// demandOf returns the lifetime and the demand that one binding implies.
func (r *resolver) demandOf(b Binding) Resource {
	value := b.Value
	use := Resource{Lifetime: PerStep, Demand: Formula{Kind: Fixed, Fixed: value.Bytes()}}
	if state := value.state; state != nil {
		use.Lifetime, use.zeroed = state.Lifetime, state.Zeroed
		if state.TokenScaled {
			use.Demand, use.maximumTokens = Formula{Kind: ByTokens, PerToken: value.Bytes()}, state.MaximumTokens
		}
		return use
	}
	if value.boundary {
		use.Lifetime = PerRequest
	}
	if b.tokenAxis < 0 {
		return use
	}
	extent := value.Tensor.Dimensions[b.tokenAxis]
	if value.Bytes()%extent != 0 {
		r.problems.add(tokenRange, at(b.origin), "the %d bytes of %s do not divide among its %d tokens", value.Bytes(), value.ID, extent)
	}
	use.Demand, use.maximumTokens = Formula{Kind: ByTokens, PerToken: value.Bytes() / extent}, r.Policy.Tokens
	if value.boundary {
		use.maximumTokens = extent
	}
	return use
}
