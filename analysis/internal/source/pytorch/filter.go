package pytorch

import (
	"errors"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"

	"veloq-lsp/analysis/internal/schema"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/internal/source/pytorch/kineto"
	"veloq-lsp/analysis/internal/store"
)

var (
	nameFields = []schema.Field{
		{Name: "name", Doc: "A glob on the whole name: `*` is any run of characters and `?` one. Letter case counts."},
		{Name: "name-regex", Doc: "A regular expression (RE2) that some part of the name must match."},
	}
	underField = schema.Field{Name: "under", Doc: "A glob on any enclosing operator, annotation, module or Python frame. " +
		"Device work is under what its launch call is under."}

	// eventFields choose events.
	eventFields = slices.Concat([]schema.Field{typeField}, nameFields, []schema.Field{
		underField,
		{Name: "duration", Doc: "A test of the event's duration: `>1ms`, `>=1ms`, `<1ms`, `<=1ms`, or the range `10us-2ms`."},
		{Name: "is-comm", Kind: schema.Boolean, Doc: "Takes only communication."},
	}, windowFields, scopeFields)
)

// checkEvents reads and checks eventFields. Between is the verb's own checks, which VeloQ makes before those of scope.
func (q *question) checkEvents(between func()) {
	q.readTypes()
	q.readDuration()
	q.readWindow()
	if between != nil {
		between()
	}
	q.checkScope()
	q.readNames()
}

func (q *question) readDuration() {
	if !q.args.Has("duration") {
		return
	}
	written := strings.TrimSpace(q.args.Text("duration"))
	var err error
	if q.durations, err = parseDurations(written); err == nil {
		return
	}
	problem := source.NewProblem(codeBadDuration, "duration", "`duration` %q is not a test of a duration: %v", written, err).
		WithHint("write >1ms, >=1ms, <1ms, <=1ms or the range 10us-2ms").WithCause(err)
	low, high, _ := strings.Cut(written, "-")
	for _, mended := range []string{">=" + written, strings.TrimSpace(high) + "-" + strings.TrimSpace(low), mendUnit(written)} {
		if _, err := parseDurations(mended); err == nil {
			problem = problem.WithFix("Use "+mended, source.Set("duration", mended))
		}
	}
	q.report(problem)
}

// Matching a glob takes up to its length times the name's.
const (
	maxGlob  = 64 << 10
	maxStars = 64
)

func (q *question) readNames() {
	glob, expression := q.args.Text("name"), q.args.Text("name-regex")
	if q.args.Has("name") && q.args.Has("name-regex") {
		q.report(source.NewProblem(codeNameConflict, "name-regex", "`name` and `name-regex` cannot be used together").WithHint("keep one of them").
			WithFix("Keep only name", source.Remove("name-regex")).WithFix("Keep only name-regex", source.Remove("name")))
	}
	for _, key := range []string{"name", "under"} {
		if long := q.args.Text(key); len(long) > maxGlob || strings.Count(long, "*") > maxStars {
			q.report(source.NewProblem(codeBadGlob, key, "`%s` is too long: a glob may have %d bytes and %d stars", key, maxGlob, maxStars).
				WithHint("write the telling part of the name between two stars"))
		}
	}
	if q.args.Has("name") {
		q.names = func(name string) bool { return source.MatchGlob(glob, name) }
	}
	if !q.args.Has("name-regex") {
		return
	}
	compiled, err := regexp.Compile(expression)
	if err == nil {
		q.names = compiled.MatchString
		return
	}
	reason := err.Error()
	if parsing := (*syntax.Error)(nil); errors.As(err, &parsing) {
		reason = string(parsing.Code)
	}
	problem := source.NewProblem(codeBadRegex, "name-regex", "`name-regex` %q is no regular expression: %s", expression, reason).WithCause(err).
		WithHint("the syntax is RE2's; put a backslash before ( [ * + ? to match them")
	if strings.HasPrefix(expression, "*") && !q.args.Has("name") {
		problem = problem.WithHint("that is a glob, which `name` takes").WithFix("Use it as name", source.Remove("name-regex"), source.Set("name", expression))
	}
	q.report(problem.WithFix("Match the text as it is", source.Set("name-regex", regexp.QuoteMeta(expression))))
}

// nameCondition is the filter on names, of events of some types.
func (q *question) nameCondition(types typeSet) store.SQL {
	if q.names == nil {
		return store.SQL{}
	}
	if types.has(kineto.Step) && q.trace.customSteps != nil {
		types |= enclosingTypes
	}
	return among("name", q.trace.names.ids(func(n *name) bool {
		return (n.types&types != 0 || n.types.has(kineto.Step)) && q.names(n.text)
	}))
}

// selection returns the FROM and WHERE clauses of the events that eventFields choose, under the alias e.
// Joins go between the two, and must not bring columns named like an event's.
func (q *question) selection(joins ...store.SQL) (store.SQL, error) {
	t := q.trace
	types := (q.types &^ anyComm).test("type")
	if q.types&anyComm != 0 {
		types = store.Q("? OR ? AND ?", types, allTypes.test("type"), t.isComm())
	}
	conditions := []store.SQL{types, q.nameCondition(q.types.possible()), q.scopeCondition(), q.windowCondition()}
	if q.durations != everything {
		conditions = append(conditions, store.Q("duration BETWEEN ? AND ?", max(q.durations.start, -1), q.durations.end))
	}
	if q.args.Bool("is-comm") {
		conditions = append(conditions, t.isComm())
	}
	if q.args.Has("under") {
		under, err := t.under(q.args.Text("under"))
		if err != nil {
			return store.SQL{}, err
		}
		conditions = append(conditions, under)
	}
	return store.Q("FROM ? e ? WHERE ?", t.events(q.files()), store.Join(" ", joins...), store.And(conditions...)), nil
}
