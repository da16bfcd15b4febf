package pytorch

import (
	"errors"
	"math"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"

	"veloq-lsp/analysis/internal/schema"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/internal/source/pytorch/kineto"
	"veloq-lsp/analysis/internal/store"
	"veloq-lsp/diagnostics"
	"veloq-lsp/internal/spelling"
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

func choiceList(choices []schema.Choice) string { return strings.Join(schema.Values(choices), ", ") }

// synonyms has, by key, the words that the profiler or other tools use for ours. They earn a better guess than their spelling gives.
var synonyms = map[string]map[string]string{
	"type": {
		"op": "cpu-op", "ops": "cpu-op", "operator": "cpu-op", "cpu": "cpu-op", "gpu": "kernel", "cuda": "kernel", "user_annotation": "annotation",
		"cuda_runtime": "runtime", "cuda_driver": "driver", "gpu_memcpy": "memcpy", "gpu_memset": "memset", "nccl": "comm", "frame": "python",
	},
	"group-by": {
		"kernel": "name", "operator": "op", "cpu-op": "op", "cat": "type", "category": "type", "gpu": "device", "iteration": "step",
		"layer": "module", "function": "python-context", "frame": "python-context", "stack": "python-path", "collective": "comm-kind",
	},
}

// unknownWord returns the problem of a word that is none of a key's choices, with the nearest as its fix.
func unknownWord(code diagnostics.Code, key, word, what string, choices []schema.Choice) source.Problem {
	problem := source.NewProblem(code, key, "%q is not %s; `%s` takes %s", word, what, key, choiceList(choices)).At(word)
	nearest, ok := spelling.Nearest(word, schema.Values(choices))
	if meant := synonyms[key][strings.ToLower(word)]; slices.Contains(schema.Values(choices), meant) {
		nearest, ok = meant, true
	} else if len(choices) == 1 {
		nearest, ok = choices[0].Value, true
	}
	if ok {
		problem = problem.WithHint("did you mean %q?", nearest).WithFix("Use "+nearest, source.Replace(key, word, nearest))
	}
	return problem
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

func parseDurations(text string) (interval, error) {
	for _, operator := range []string{">=", "<=", ">", "<"} {
		literal, ok := strings.CutPrefix(text, operator)
		if !ok {
			continue
		}
		bound, err := source.ParseDuration(literal)
		switch operator {
		case ">":
			return interval{saturatingAdd(bound, 1), math.MaxInt64}, err
		case ">=":
			return interval{bound, math.MaxInt64}, err
		case "<":
			return interval{math.MinInt64, saturatingAdd(bound, -1)}, err
		}
		return interval{math.MinInt64, bound}, err
	}
	dash := strings.IndexByte(text[min(len(text), 1):], '-') + 1
	if dash == 0 {
		return everything, errors.New("it has no comparison and is no range")
	}
	low, err := source.ParseDuration(text[:dash])
	if err != nil {
		return everything, err
	}
	high, err := source.ParseDuration(text[dash+1:])
	if err == nil && high < low {
		err = errors.New("the range ends before it begins")
	}
	return interval{low, high}, err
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

// under is the condition that some event around an event has a name that matches glob.
// A module is matched by its frame's name, its instance, its class or its whole path.
func (t *trace) under(glob string) (store.SQL, error) {
	all, err := t.loadPaths()
	if err != nil {
		return store.SQL{}, err
	}
	named := map[int64]bool{}
	for _, id := range t.names.ids(func(n *name) bool {
		return source.MatchGlob(glob, n.text) || n.isModule() && source.MatchGlob(glob, n.text[len(modulePrefix):])
	}) {
		named[id] = true
	}
	matches := func(p *path) bool {
		if p.module != p.parent.module && (source.MatchGlob(glob, all.modules[p.module]) || source.MatchGlob(glob, all.modules[p.moduleClass])) {
			return true
		}
		return named[p.Name] && enclosingTypes.has(p.typ()) && p.typ() != kineto.Step
	}
	// An event's own path ends in the event, which is not under itself. So does a frame's stack.
	var below, stacks []int64
	within := map[*path]bool{}
	for _, p := range all.list[1:] {
		if within[p.parent] {
			below = append(below, p.ID)
		}
		if within[p] = within[p.parent] || matches(p); within[p] && p.typ() == kineto.Python {
			stacks = append(stacks, p.ID)
		}
	}
	var steps []int64
	for _, number := range stepNumbers(t.steps) {
		if t.customSteps == nil && source.MatchGlob(glob, "ProfilerStep#"+label(number)) {
			steps = append(steps, pack(number))
		}
	}
	return store.Q("? OR CASE WHEN type = ? THEN ? ELSE ? END OR ? AND type != ?",
		among("path", below), int(kineto.Python), among("stack", below), among("stack", stacks), among("step", steps), int(kineto.Step)), nil
}
