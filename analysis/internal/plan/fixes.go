package plan

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"veloq-lsp/analysis/internal/plan/resolve"
	"veloq-lsp/analysis/internal/syntax"
	"veloq-lsp/diagnostics"
	"veloq-lsp/internal/spelling"
)

// withFixes adds the fixes for one mistake that the resolver found. Each must suit every copy of the block in the group.
func (e *evaluation) withFixes(d diagnostics.Diagnostic, group []finding) diagnostics.Diagnostic {
	at, problem := group[0].at, group[0].problem
	var node site
	if problem.Node != nil {
		node = siteOf(problem.Node.Node.Origin)
	}
	tree := e.root.tree
	switch problem.Code.Name {
	case resolve.UnknownOperation.Name:
		return suggest(d, at, problem.Names[0], slices.Sorted(maps.Keys(e.plan.Operations)))
	case resolve.CatalogUnpaired.Name:
		if problem.Names != nil {
			listed := func(id string) bool { return e.root.catalog(e.root.root()).node.Get("providers").Get(id) != nil }
			return suggest(d, at.name(), problem.Names[0], slices.DeleteFunc(slices.Sorted(maps.Keys(e.plan.Operations)), listed))
		}
	case resolve.UnknownValue.Name:
		return e.fixValue(d, group)
	case resolve.UnknownAttribute.Name:
		names := slices.Sorted(maps.Keys(problem.Node.Offer.Attributes.Entries))
		d = d.WithHint("its attributes are %s", strings.Join(names, ", "))
		names = slices.DeleteFunc(names, func(name string) bool { return !node.get("attributes").get(name).absent() })
		if meant, ok := spelling.Nearest(problem.Names[0], names); ok {
			return changeTo(d, at.name(), meant)
		}
		return d.WithFix("Remove "+problem.Names[0], tree.Remove(node.node.Get("attributes"), problem.Names[0])...)
	case resolve.MissingAttribute.Name:
		return e.addAttributes(d, node, problem)
	case resolve.SymbolMismatch.Name:
		return d.WithFix("Remove "+problem.Names[0]+", so that it follows the tensors", tree.Remove(node.node.Get("attributes"), problem.Names[0])...)
	case resolve.OperationVersion.Name:
		offered := problem.Node.Offer.Version.String()
		return d.WithFix("Require version "+offered, tree.Set(node.node, "required_version", offered)...)
	case resolve.NoneCompatible.Name:
		return dropCapabilities(d, node, problem)
	case resolve.NoStorage.Name:
		return e.offerProfiles(d, problem.Profiles)
	case resolve.SelectionFallback.Name:
		return e.fixPreference(d, node, group)
	case resolve.FullLoadExceeds.Name, resolve.MinimumExceeds.Name, resolve.StaticExceeds.Name:
		return e.withFitFixes(d)
	}
	return d
}

func siteOf(origin resolve.Origin) site { return *origin.(*site) }

// suggest offers the candidate that the scalar at a site most likely meant.
func suggest(d diagnostics.Diagnostic, at site, written string, candidates []string) diagnostics.Diagnostic {
	meant, ok := nearest(written, candidates)
	if !ok {
		return d
	}
	return changeTo(d, at, meant)
}

func changeTo(d diagnostics.Diagnostic, at site, text string) diagnostics.Diagnostic {
	return d.WithHint("did you mean %s?", text).WithFix("Change to "+text, at.file.tree.Rename(at.node, text)...)
}

// nearest is spelling.Nearest for ids, whose long common prefixes would make any two look alike.
func nearest(written string, candidates []string) (string, bool) {
	meant, ok := spelling.Nearest(written, candidates)
	if !ok {
		return "", false
	}
	a, b := strings.Split(written, "."), strings.Split(meant, ".")
	for len(a) > 1 && len(b) > 1 && a[0] == b[0] && len(a[0]) > 4 {
		a, b = a[1:], b[1:]
	}
	_, ok = spelling.Nearest(strings.Join(a, "."), []string{strings.Join(b, ".")})
	return meant, ok
}

var digits = regexp.MustCompile(`\d+`)

// fixValue offers the nearest value that is defined in time, with the expressions of the written id put back.
func (e *evaluation) fixValue(d diagnostics.Diagnostic, group []finding) diagnostics.Diagnostic {
	at, problem := group[0].at, group[0].problem
	if problem.Names == nil {
		return d
	}
	if at.key != nil {
		at = at.name()
	}
	inTime := func(id string, user *resolve.NodePlan) bool {
		value := e.plan.Values[id]
		return value != nil && (user == nil || value.Producer == nil || value.Producer.Index < user.Index)
	}
	var candidates []string
	for id, value := range e.plan.Values {
		if inTime(id, problem.Node) && (problem.Node == nil || !slices.Contains(problem.Node.Inputs, value)) {
			candidates = append(candidates, id)
		}
	}
	slices.Sort(candidates)
	meant, ok := nearest(problem.Names[0], candidates)
	t := e.templates[at.node]
	if !ok {
		return d
	}
	if t == nil {
		return changeTo(d, at, meant)
	}
	// respell returns meant with each number that a hole gave in the first copy written anew.
	respell := func(write func(hole *expression) string) string {
		holes := t.holes
		return digits.ReplaceAllStringFunc(meant, func(number string) string {
			if len(holes) > 0 && holes[0].in(at.scope) == number {
				number, holes = write(holes[0]), holes[1:]
			}
			return number
		})
	}
	text := respell(func(hole *expression) string {
		return "$(" + at.node.Text[hole.offset:closingParenthesis(at.node.Text, hole.offset)] + ")"
	})
	for _, f := range group {
		if !inTime(respell(func(hole *expression) string { return hole.in(f.at.scope) }), f.problem.Node) {
			return d
		}
	}
	if !strings.Contains(text, "$(") && at.scope.repeat != nil {
		return d // Each copy had a value of its own, and would lose it.
	}
	return changeTo(d, at, text)
}

// in returns the value that the expression had in a scope.
func (e *expression) in(s *scope) string {
	value, _ := e.Eval(s.lookup)
	return value.String()
}

// dropCapabilities respells or removes the capabilities that a node requires and no provider has.
func dropCapabilities(d diagnostics.Diagnostic, node site, problem *resolve.Problem) diagnostics.Diagnostic {
	var indices []int
	for i, capability := range problem.Node.Node.Capabilities {
		if slices.Contains(problem.Names, capability) {
			indices = append(indices, i)
		}
	}
	if indices == nil {
		return d
	}
	list, tree := node.get("required_capabilities"), node.file.tree
	if len(indices) == 1 {
		d = suggest(d, list.item(indices[0]), problem.Names[0], capabilitiesOf(problem.Node.Offer))
	}
	edits := tree.RemoveItem(list.node, indices...)
	if len(indices) == len(list.node.Items) {
		edits = tree.Remove(node.node, "required_capabilities")
	}
	return d.WithFix("Drop "+strings.Join(problem.Names, ", "), edits...)
}

func capabilitiesOf(offer *resolve.Offer) []string {
	var all []string
	for _, provider := range offer.Providers {
		all = append(all, provider.Capabilities...)
	}
	return resolve.Set(all...)
}

func (e *evaluation) fixPreference(d diagnostics.Diagnostic, node site, group []finding) diagnostics.Diagnostic {
	problem, tree := group[0].problem, node.file.tree
	selected := problem.Node.Selected.Provider
	if problem.Names != nil {
		var rivals []string // The other candidates that nothing speaks against, which a preference would select.
		for _, verdict := range problem.Node.Verdicts {
			if verdict.IsCandidate() && verdict.Storage == nil {
				rivals = append(rivals, verdict.Provider.ID)
			}
		}
		if meant, ok := nearest(problem.Names[0], rivals); ok && meant != selected.ID {
			d = changeTo(d, node.get("preferred_provider"), meant)
		}
	}
	if !slices.ContainsFunc(group, func(f finding) bool { return f.problem.Node.Selected.Provider != selected }) {
		d = d.WithFix("Prefer "+selected.ID, tree.Set(node.node, "preferred_provider", selected.ID)...)
	}
	return e.offerProfiles(d, problem.Profiles).WithFix("Remove the preference", tree.Remove(node.node, "preferred_provider")...)
}

// offerProfiles adds profiles to the device and to the policy's order, where they lack them.
// A device of an included catalog is overridden in the manifest.
func (e *evaluation) offerProfiles(d diagnostics.Diagnostic, profiles []resolve.Profile) diagnostics.Diagnostic {
	const key = "dynamic_storage_profiles"
	input, tree := e.plan.Input, e.root.tree
	catalog := tree.Root.Get("catalog")
	device, order := catalog.Get("device"), tree.Root.Get("policy").Get("memory").Get("dynamic_storage_profile_order")
	var edits []diagnostics.Edit
	var names []string
	offered := slices.Clone(input.Catalog.Device.Profiles)
	for _, profile := range profiles {
		names = append(names, profile.String())
		if order != nil && !slices.Contains(input.Policy.ProfileOrder, profile) {
			edits = append(edits, tree.Append(order, syntax.Raw(profile.String()))...)
		}
		if slices.Contains(offered, profile) {
			continue
		}
		if offered = append(offered, profile); device.Get(key) != nil {
			edits = append(edits, tree.Append(device.Get(key), syntax.Raw(profile.String()))...)
		}
	}
	if len(offered) > len(input.Catalog.Device.Profiles) && device.Get(key) == nil {
		list := syntax.Raw("[" + join(offered) + "]")
		if device != nil {
			edits = append(edits, tree.Set(device, key, list)...)
		} else {
			edits = append(edits, tree.Set(catalog, "device", syntax.Entries{{Key: key, Value: list}})...)
		}
	}
	return d.WithFix("Offer the storage profile "+strings.Join(names, ", "), edits...)
}

func join[T any](items []T) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = fmt.Sprint(item)
	}
	return strings.Join(texts, ", ")
}
