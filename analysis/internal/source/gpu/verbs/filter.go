package verbs

import (
	"errors"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"

	"veloq-lsp/analysis/internal/schema"
	"veloq-lsp/analysis/internal/source"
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
		underField, onlyField,
		{Name: "duration", Doc: "A test of the event's duration: `>1ms`, `>=1ms`, `<1ms`, `<=1ms`, or the range `10us-2ms`."},
		{Name: "is-comm", Kind: schema.Boolean, Doc: "Takes only communication."},
	}, windowFields, scopeFields)
)

// checkEvents reads and checks eventFields. Between is the verb's own checks, which VeloQ makes before those of scope.
func (q *boundQuery) checkEvents(between func()) {
	q.readTypes()
	q.readDuration()
	q.readWindow()
	if between != nil {
		between()
	}
	q.checkScope()
	q.readNames()
	q.readOnly()
}

func (q *boundQuery) readDuration() {
	if !q.args.Has("duration") {
		return
	}
	written := strings.TrimSpace(q.args.Text("duration"))
	durations, err := parseDurations(written)
	if err == nil {
		q.filter.Durations = &durations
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

func (q *boundQuery) readNames() {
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
		q.filter.Name = func(name string) bool { return source.MatchGlob(glob, name) }
	}
	if !q.args.Has("name-regex") {
		return
	}
	compiled, err := regexp.Compile(expression)
	if err == nil {
		q.filter.Name = compiled.MatchString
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
