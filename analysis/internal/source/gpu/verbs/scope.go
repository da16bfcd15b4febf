package verbs

import (
	"fmt"
	"slices"
	"strings"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/schema"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/internal/source/gpu/tables"
	"veloq-lsp/analysis/internal/source/gpu/trace"
	"veloq-lsp/analysis/result"
)

var (
	rankFields = []schema.Field{
		{Name: "rank", Kind: schema.Integer, Excludes: "all-ranks", Doc: "Takes one rank."},
		{Name: "all-ranks", Kind: schema.Boolean, Excludes: "rank", Doc: "Takes every rank. With several, a sum over them needs this or `rank`."},
	}
	deviceField = schema.Field{Name: "device", Kind: schema.Integer, Doc: "Takes one device. With several ranks it needs `rank`."}
	stepField   = schema.Field{Name: "step", Kind: schema.Integer, Doc: "Takes one step, by its number. Device work has its launch call's step."}

	scopeFields = slices.Concat(rankFields, []schema.Field{
		deviceField, {Name: "stream", Kind: schema.Integer, Doc: "Takes one stream. It needs `device`, and with several ranks `rank`."}, stepField,
	})
	// deviceScopeFields are for verbs whose rows are by rank and device.
	deviceScopeFields = slices.Concat(rankFields, []schema.Field{deviceField, stepField})
)

// parents says which axis each id is local to. The checks of filters and of axes, and their fixes, follow from it.
var parents = map[string]string{"stream": "device", "device": "rank"}

// lineage returns an axis's ancestors that tell anything in this trace, outermost first.
func lineage(t *trace.Trace, axis string) []string {
	parent := parents[axis]
	if parent == "" || parent == "rank" && !t.MultiRank() {
		return nil
	}
	return append(lineage(t, parent), parent)
}

// unfixed returns those of an axis's ancestors that no filter fixes.
func (q *boundQuery) unfixed(axis string) []string {
	return slices.DeleteFunc(lineage(q.trace, axis), q.args.Has)
}

// checkScope checks that the filters have their parents, and that a sum over ranks is meant.
func (q *boundQuery) checkScope() {
	if missing := q.checkFilterParents(); !slices.Contains(missing, "rank") {
		q.checkRankScope()
	}
}

// checkFilterParents reports the innermost filter that lacks a parent, and returns what it lacks.
func (q *boundQuery) checkFilterParents() []string {
	for axis := "stream"; axis != "" && q.trace != nil; axis = parents[axis] {
		missing := q.unfixed(axis)
		if !q.args.Has(axis) || len(missing) == 0 {
			continue
		}
		problem := source.NewProblem(codeFilterParent, axis, "`%s: %d` needs `%s`, because %s ids are %s-local",
			axis, q.args.Int(axis), strings.Join(missing, "` and `"), axis, strings.Join(missing, "/")).
			WithHint("give %s and %s for one %s", strings.Join(lineage(q.trace, axis), ", "), axis, axis)
		for _, values := range q.placesOf(missing) {
			var words []string
			var edits []source.KeyEdit
			for i, parent := range missing {
				words, edits = append(words, fmt.Sprint(parent, " ", values[i])), append(edits, source.Set(parent, values[i]))
			}
			if missing[0] == "rank" && q.args.Has("all-ranks") {
				edits = append(edits, source.Remove("all-ranks"))
			}
			problem = problem.WithFix("Use "+strings.Join(words, ", "), edits...)
		}
		q.report(problem)
		return missing
	}
	return nil
}

func streamID(s tables.Stream, axis string) tables.Packed {
	return map[string]tables.Packed{"rank": s.Rank, "device": s.Device, "stream": s.Stream}[axis]
}

// streamsOf returns the trace's streams that agree with the given filters among keys.
func streamsOf(t *trace.Trace, args schema.Args, keys ...string) (streams []tables.Stream) {
	for _, f := range t.Files {
		for _, s := range f.Streams {
			if !slices.ContainsFunc(keys, func(key string) bool { return args.Has(key) && streamID(s, key) != packedArg(args, key) }) {
				streams = append(streams, s)
			}
		}
	}
	return streams
}

// placesOf returns a few values of the missing parents under which the query's filters find work.
// If there are none, any values that exist will do.
func (q *boundQuery) placesOf(missing []string) (places [][]int64) {
	const few = 3
	for _, keys := range [][]string{{"rank", "device", "stream"}, {"rank"}, nil} {
		for _, s := range streamsOf(q.trace, q.args, keys...) {
			var values []int64
			for _, parent := range missing {
				if id := streamID(s, parent); id.Present() {
					values = append(values, id.Value())
				}
			}
			if len(values) == len(missing) && len(places) < few && !slices.ContainsFunc(places, func(p []int64) bool { return slices.Equal(p, values) }) {
				places = append(places, values)
			}
		}
		if len(places) > 0 {
			break
		}
	}
	return places
}

func (q *boundQuery) checkRankScope() {
	t := q.trace
	if t == nil || !t.MultiRank() || q.args.Has("rank") || q.args.Bool("all-ranks") {
		return
	}
	one := []source.KeyEdit{source.Set("rank", t.Ranks[0])}
	if q.args.Has("all-ranks") {
		one = append(one, source.Remove("all-ranks"))
	}
	problem := source.NewProblem(codeRankScope, "", "the trace has %d ranks (%s), and the query does not say which it means", len(t.Ranks), human.List(t.Ranks)).
		WithHint("use `all-ranks: true` for their sum, or `rank: %d` for one", t.Ranks[0]).
		WithFix("Take all ranks", source.Set("all-ranks", true)).WithFix(fmt.Sprint("Take rank ", t.Ranks[0]), one...)
	command := fmt.Sprintf("veloq-lsp pytorch %s %s", q.verb, human.Shell(t.Path))
	problem.Warning, problem.NextSteps = "multi-rank-ambiguous", []result.NextStep{
		{Hint: "Sum over all ranks.", Command: command + " --all-ranks"},
		{Hint: "Look at one rank.", Command: fmt.Sprint(command, " --rank ", t.Ranks[0])},
	}
	q.report(problem)
}

// checkAxisParents reports the outermost axis with a parent that is neither fixed nor grouped by.
func (q *boundQuery) checkAxisParents() {
	grouped := q.args.List("group-by")
	for _, axis := range []string{"device", "stream"} {
		if q.trace == nil || !slices.Contains(grouped, axis) {
			continue
		}
		missing := slices.DeleteFunc(q.unfixed(axis), func(parent string) bool { return slices.Contains(grouped, parent) })
		if len(missing) == 0 {
			continue
		}
		ancestors := lineage(q.trace, axis)
		suggested := slices.Concat(ancestors[slices.Index(ancestors, missing[0]):], []string{axis})
		// Parents go before the first axis that is local to them.
		at := slices.IndexFunc(grouped, func(other string) bool { return parents[other] != "" })
		q.report(source.NewProblem(codeAxisParent, "group-by", "`group-by: %s` needs its parents %s, because %s ids are %s-local; group by %s",
			axis, strings.Join(missing, ","), axis, strings.Join(missing, "/"), strings.Join(suggested, ",")).At(axis).
			WithHint("or fix the parents with `%s`", strings.Join(missing, "` and `")).
			WithFix("Group by "+strings.Join(missing, " and ")+" too", source.Set("group-by", slices.Insert(slices.Clone(grouped), at, missing...))))
		return
	}
}
