package resolve

import (
	"fmt"
	"reflect"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"veloq-lsp/internal/testenv"
)

var someProfiles = []Profile{{}, {4096, 4096}, {65536, 65536}}

// drawInput returns a graph in which each node has an operation of its own, whose providers accept random profiles.
// Loose requirements all include one profile, so that even a large graph has a plan.
func drawInput(t *rapid.T, nodes int, loose bool) *Input {
	requirement := func() Requirement {
		profiles := rapid.SliceOfN(rapid.SampledFrom(someProfiles), 1, 5).Draw(t, "profiles")
		if loose {
			profiles = append(profiles, someProfiles[1])
		}
		return Requirement{SetFunc(profiles, Profile.Compare)}
	}
	contract := func(access Access) Contract {
		return Contract{[]Extent{{Kind: Symbolic, Symbol: "tokens"}}, []ElementType{"f16"}, []LayoutContract{{}}, access, Alias{Kind: NoAlias}}
	}
	block := &Block{ID: "b"}
	input := &Input{
		Catalog: Catalog{Device: Device{MemoryBytes: 1 << 40, Profiles: someProfiles}, Estimators: map[string]Estimator{}},
		Policy: Policy{
			CapacityBytes: 1 << 40, Sequences: 2, Tokens: 8, QueueDepth: 1, CancellationInterval: 1,
			ProfileOrder: rapid.Permutation(someProfiles).Draw(t, "order"),
		},
		Program: Program{
			Inputs: []*Declaration{{ID: "v0", ValueID: "v0", Tensor: &Tensor{Dimensions: []uint64{8}, ElementType: "f16"}}},
			Blocks: []*Block{block}, Outputs: []Reference{{ID: fmt.Sprint("v", nodes)}},
		},
	}
	for i := range nodes {
		operation := &Operation{
			ID: fmt.Sprint("op", i), Version: FirstVersion, Outputs: []Contract{contract(Write)},
			Resources: Resources{16, Optional, Forbidden, Forbidden}, Provider: ProviderNeeds{MinimumVersion: FirstVersion},
		}
		node := &Node{ID: fmt.Sprint("n", i), OperationID: operation.ID, Outputs: []Reference{{ID: fmt.Sprint("v", i+1)}}}
		for _, value := range rapid.SliceOfN(rapid.IntRange(max(i-4, 0), i), 1, 2).Draw(t, "inputs") {
			node.Inputs, operation.Inputs = append(node.Inputs, Reference{ID: fmt.Sprint("v", value)}), append(operation.Inputs, contract(Read))
		}
		list := &ProviderList{OperationID: operation.ID}
		for p := range rapid.IntRange(1, 3).Draw(t, "providers") {
			provider := &Provider{ID: fmt.Sprint("p", i, ".", p), Version: FirstVersion}
			for ordinal := range node.Inputs {
				provider.Storage = append(provider.Storage, Slot{In, uint64(ordinal), requirement()})
			}
			provider.Storage = append(provider.Storage, Slot{Out, 0, requirement()})
			estimate := Estimate{Alignment: 16}
			if rapid.Bool().Draw(t, "scratch") {
				estimate.Workspaces[Scratch] = &Workspace{Formula{Kind: Fixed, Fixed: 64}, 16, PerInvocation, requirement()}
			}
			input.Catalog.Estimators[provider.ID] = func(*NodePlan) (Estimate, error) { return estimate, nil }
			if list.Providers = append(list.Providers, provider); rapid.IntRange(0, 4).Draw(t, "preferred") == 4 {
				node.Preferred = provider.ID
			}
		}
		input.Catalog.Operations, input.Catalog.Providers = append(input.Catalog.Operations, operation), append(input.Catalog.Providers, list)
		block.Nodes = append(block.Nodes, node)
	}
	return input
}

// bruteForce tries every assignment, in the order of provider ids, and returns the best or nil.
func bruteForce(input *Input) (best []string) {
	nodes, order := input.Program.Blocks[0].Nodes, input.Policy.ProfileOrder
	var least []int
	var try func(picks []*Provider)
	try = func(picks []*Provider) {
		if len(picks) < len(nodes) {
			for _, provider := range input.Catalog.Providers[len(picks)].Providers {
				try(append(picks, provider))
			}
			return
		}
		left := map[string][]Profile{}
		restrict := func(resource string, requirement Requirement) {
			if _, ok := left[resource]; !ok {
				left[resource] = slices.Clone(order)
			}
			left[resource] = slices.DeleteFunc(left[resource], func(p Profile) bool { return !slices.Contains(requirement.Profiles, p) })
		}
		var ids []string
		score := make([]int, len(nodes)+len(order))
		for i, provider := range picks {
			if ids = append(ids, provider.ID); provider.ID != nodes[i].Preferred {
				score[i] = 1
			}
			for slot, value := range slices.Concat(nodes[i].Inputs, nodes[i].Outputs) {
				restrict(value.ID, provider.Storage[slot].Storage)
			}
			if estimate, _ := input.Catalog.Estimators[provider.ID](nil); estimate.Workspaces[Scratch] != nil {
				restrict(nodes[i].ID, estimate.Workspaces[Scratch].Storage)
			}
		}
		for _, profiles := range left {
			if len(profiles) == 0 {
				return
			}
			score[len(score)-1-slices.Index(order, profiles[0])]++
		}
		if score = score[:len(score)-1]; best == nil || slices.Compare(score, least) < 0 {
			best, least = ids, score
		}
	}
	try(nil)
	return best
}

func resolved(t *testing.T, input *Input, workers int) *Plan {
	plan, err := Resolve(t.Context(), input, workers)
	if err != nil {
		t.Fatal(err)
	}
	return plan
}

func TestSelectionEqualsBruteForce(t *testing.T) {
	outcomes := map[bool]int{}
	for seed := range 600 {
		input := rapid.Custom(func(t *rapid.T) *Input { return drawInput(t, 1+seed%6, seed%4 == 0) }).Example(seed)
		plan, want := resolved(t, input, 1), bruteForce(input)
		outcomes[want != nil]++
		if want == nil {
			if plan.Memory != nil || !slices.ContainsFunc(plan.Problems, func(p *Problem) bool { return p.Code.Name == storageConflict.Name }) {
				t.Fatalf("seed %d: no assignment is feasible, yet no conflict is reported", seed)
			}
			continue
		}
		if plan.Memory == nil {
			t.Fatalf("seed %d: %v is feasible, yet: %s", seed, want, plan.Problems[0].Message)
		}
		for i, node := range plan.Nodes {
			if node.Selected.Provider.ID != want[i] {
				t.Fatalf("seed %d: selected %s, want %v", seed, node.Selected.Provider.ID, want)
			}
		}
	}
	if outcomes[true] < 100 || outcomes[false] < 100 {
		t.Errorf("too few graphs of one outcome: %v", outcomes)
	}
}

func TestWorkersAgree(t *testing.T) {
	for seed := range 3 {
		input := rapid.Custom(func(t *rapid.T) *Input { return drawInput(t, 200, seed%3 != 0) }).Example(seed)
		one, many := resolved(t, input, 1), resolved(t, input, 8)
		messages := func(plan *Plan) (all []string) {
			for _, problem := range plan.Problems {
				all = append(all, problem.Message)
			}
			return all
		}
		if !reflect.DeepEqual(one.Report(), many.Report()) || !slices.Equal(messages(one), messages(many)) {
			t.Errorf("seed %d: one worker and eight disagree", seed)
		}
		if seed%3 != 0 && one.Memory == nil {
			t.Errorf("seed %d: no plan: %v", seed, messages(one))
		}
	}
}

func TestWakeEqualsClosure(t *testing.T) {
	testenv.Property(t, func(t *rapid.T) {
		nodes := make([]*NodePlan, rapid.IntRange(1, 150).Draw(t, "nodes"))
		source := rapid.IntRange(0, len(nodes)-1).Draw(t, "source")
		after := make([]bool, len(nodes))
		for i := range nodes {
			if nodes[i] = (&NodePlan{Index: i}); i > 0 {
				nodes[i].dependencies = rapid.SliceOfN(rapid.IntRange(max(i-70, 0), i-1), 0, 3).Draw(t, "dependencies")
			}
			after[i] = slices.ContainsFunc(nodes[i].dependencies, func(d int) bool { return d == source || after[d] })
		}
		wake := newOrder(nodes).wake(source)
		for _, node := range rapid.Permutation(nodes).Draw(t, "questions") {
			if wake.has(node.Index) != after[node.Index] {
				t.Fatalf("%d precedes %d: want %t", source, node.Index, after[node.Index])
			}
		}
	})
}
