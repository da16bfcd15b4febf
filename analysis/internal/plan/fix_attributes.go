package plan

import (
	"maps"
	"slices"
	"strings"

	"veloq-lsp/analysis/internal/plan/resolve"
	"veloq-lsp/analysis/internal/syntax"
	"veloq-lsp/diagnostics"
)

// addAttributes offers the attributes that a node lacks, for the user to edit.
func (e *evaluation) addAttributes(d diagnostics.Diagnostic, node site, problem *resolve.Problem) diagnostics.Diagnostic {
	values := e.fillAttributes(problem.Node, problem.Names, node.scope)
	var entries syntax.Entries
	var added []string
	for _, name := range problem.Names {
		value := values[name].String()
		entries, added = append(entries, syntax.Entry{Key: name, Value: syntax.Raw(value)}), append(added, name+": "+value)
	}
	title, tree := "Add "+strings.Join(added, ", "), node.file.tree
	if attributes := node.get("attributes"); !attributes.absent() {
		return d.WithFix(title, tree.Update(attributes.node, entries...)...)
	}
	return d.WithFix(title, tree.Set(node.node, "attributes", entries)...)
}

// fillAttributes gives each missing attribute the least value allowed or, where an estimator would refuse that,
// the number at hand with which fewest of its rules fail.
func (e *evaluation) fillAttributes(node *resolve.NodePlan, missing []string, vars *scope) map[string]resolve.Literal {
	trial := *node
	trial.Attributes = maps.Clone(node.Attributes)
	for _, name := range missing {
		trial.Attributes[name] = node.Offer.Attributes.Entries[name].Example()
	}
	numbers, fewest := numbersAtHand(node, vars), e.refusals(&trial)
	for _, name := range slices.Concat(missing, missing) { // Twice, as a rule may tie one to a later one.
		for _, n := range numbers {
			value, allowed := node.Offer.Attributes.Entries[name].From(n)
			if fewest == 0 || !allowed {
				continue
			}
			best := trial.Attributes[name]
			if trial.Attributes[name] = value; e.refusals(&trial) < fewest {
				best, fewest = value, e.refusals(&trial)
			}
			trial.Attributes[name] = best
		}
	}
	return trial.Attributes
}

// numbersAtHand lists a node's dimensions, some of the vars, and the smallest numbers.
func numbersAtHand(node *resolve.NodePlan, vars *scope) (numbers []uint64) {
	const most = 32
	for _, name := range slices.Sorted(maps.Keys(node.Symbols)) {
		numbers = append(numbers, node.Symbols[name])
	}
	for _, name := range vars.names() {
		value, _ := vars.lookup(name)
		if n, ok := value.Uint64(); ok {
			numbers = append(numbers, n)
		}
	}
	return append(numbers[:min(len(numbers), most)], 0, 1, 2)
}

// refusals counts the rules of its providers' estimators that a node breaks.
func (e *evaluation) refusals(node *resolve.NodePlan) (n int) {
	for _, verdict := range node.Verdicts {
		if estimator := e.compiled[verdict.Provider.ID]; estimator != nil && verdict.Incompatible == nil {
			run := estimator.start(node)
			for _, rule := range estimator.rules {
				if !run.value(rule).IsTrue() {
					n++
				}
			}
		}
	}
	return n
}
