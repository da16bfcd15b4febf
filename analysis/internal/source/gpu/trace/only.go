package trace

import (
	"slices"
	"strconv"
	"strings"

	"veloq-lsp/analysis/internal/relation"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/internal/source/gpu/tables"
)

// A Condition tests an event's text on an axis against a glob.
type Condition struct {
	Axis    Axis
	Glob    string
	Negated bool
}

// Conditions must all hold, except that plain values of one axis are alternatives, since no event can have two.
type Conditions []Condition

// IsPlain reports whether the condition asks for one value, without wildcards.
func (c Condition) IsPlain() bool { return !c.Negated && !strings.ContainsAny(c.Glob, "*?") }

// On returns the conditions on some axes.
func (all Conditions) On(axes ...string) Conditions {
	return slices.DeleteFunc(slices.Clone(all), func(c Condition) bool { return !slices.Contains(axes, c.Axis.Name) })
}

// Admit reports whether a text on an axis passes the conditions on that axis.
func (all Conditions) Admit(axis, text string) bool {
	var hasPlain, metPlain bool
	for _, c := range all {
		if c.Axis.Name != axis {
			continue
		}
		matches := source.MatchGlob(c.Glob, text)
		if c.IsPlain() {
			hasPlain, metPlain = true, metPlain || matches
		} else if matches == c.Negated {
			return false
		}
	}
	return metPlain || !hasPlain
}

func (all Conditions) admitPacked(axis string, value tables.Packed) bool {
	return len(all) == 0 || all.Admit(axis, value.String())
}

// OnlySQL returns the condition that a row of Events, under the alias e, passes some conditions.
func (t *Trace) OnlySQL(all Conditions) (relation.SQL, error) {
	var tests []relation.SQL
	for _, axis := range Axes {
		conditions := all.On(axis.Name)
		if len(conditions) == 0 {
			continue
		}
		labels, err := t.Labels([]Axis{axis})
		if err != nil {
			return relation.SQL{}, err
		}
		test := conditions.test(axis, labels)
		if axis.from != noLookup {
			test = relation.Q("EXISTS (SELECT 1 FROM ? ? AND ?)", t.PathRows(), relation.Q(lookupFilters[axis.from]), test)
		}
		tests = append(tests, test)
	}
	return relation.And(tests...), nil
}

// test returns the condition on an event's number on an axis, which all the conditions are about.
// Their globs are matched here, against each value that the axis has in the trace, so that SQL compares only numbers.
func (all Conditions) test(axis Axis, labels *Labels) relation.SQL {
	values := axis.values(labels)
	for _, c := range all {
		// An event may state an id that the trace's lists lack, as an allocation does its device.
		if number, err := strconv.ParseInt(c.Glob, 10, 64); err == nil && axis.packed {
			values = append(values, int64(tables.Pack(number)))
		}
	}
	excludes := !slices.ContainsFunc(all, func(c Condition) bool { return !c.Negated })
	listed := slices.DeleteFunc(values, func(number int64) bool { return all.Admit(axis.Name, labels.Of(axis, number)) == excludes })
	test := relation.Q("false")
	if len(listed) > 0 {
		test = relation.Q("(?) IN (SELECT unnest([?]::BIGINT[]))", axis.Number(labels.trace), listed)
	}
	if excludes {
		return relation.Q("NOT ?", test)
	}
	return test
}

var lookupFilters = map[lookup]string{pathLookup: "p WHERE p.id = e.path", stackLookup: "s WHERE s.id = e.attributed_stack"}
