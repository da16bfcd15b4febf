package spec

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"veloq-lsp/analysis/internal/document"
	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/schema"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/internal/syntax"
	"veloq-lsp/analysis/internal/textfile"
	"veloq-lsp/diagnostics"
)

// A command is a one-query command line that was pasted into a spec: alone on a line, in a comment, or as a query's value.
type command struct {
	span diagnostics.Span // The text to take out.
	name string           // The query whose value it is, if any.
	verb *verb
	path string
	args schema.Args
}

// commandStart matches a line up to the command's source. Its first group is a query's name and colon.
var commandStart = regexp.MustCompile(`^([ \t]+[\w.-]+:)?[ \t]*(?:#[ \t]*)?(?:\$ )?veloq(?:-lsp)?[ \t]+`)

// The flags of a command that are not keys of its query.
var (
	formatFlag       = schema.Field{Name: "format"}
	runsFlag         = schema.Field{Name: keyRuns}
	baselineRunsFlag = schema.Field{Name: keyBaseline + "-" + keyRuns}
	stepsFlag        = schema.Field{Name: keySteps}
	captureFlag      = schema.Field{Name: keyCapture}
	peaksFlag        = schema.Field{Name: peaksField.Name, Kind: schema.List}
	classFlag        = schema.Field{Name: "class", Kind: schema.List} // Each name=glob is followed by that class's other globs.
)

// commandAt reads the command in the line that holds offset.
func (s *spec) commandAt(offset int) (command, bool) {
	start := s.lineStart(offset)
	match := commandStart.FindStringSubmatch(s.tree.Text[start:s.lineEnd(offset)])
	if match == nil {
		return command{}, false
	}
	words, length, ok := splitCommand(s.tree.Text[start+len(match[0]):])
	if !ok || len(words) < 2 {
		return command{}, false
	}
	verbs := slices.DeleteFunc(s.verbs.named(words[1]), func(v *verb) bool { return v.source.Name() != words[0] })
	if len(verbs) == 0 {
		return command{}, false
	}
	c := command{verb: verbs[0], name: strings.Trim(match[1], " \t:")}
	c.span = diagnostics.Span{Start: start + len(match[1]), End: start + len(match[0]) + length}
	if c.name == "" {
		rest := s.tree.Text[c.span.End:]
		c.span.End += len(rest) - len(strings.TrimPrefix(strings.TrimPrefix(rest, "\r"), "\n"))
	}

	fields := c.verb.fields[2:]
	args, operands, err := schema.ParseWords(words[2:], append(slices.Clone(fields), formatFlag, runsFlag, baselineRunsFlag, stepsFlag, captureFlag, peaksFlag, classFlag))
	if args.Has(runsFlag.Name) {
		operands = slices.Insert(operands, 0, args.Text(runsFlag.Name))
	}
	if args.Has(baselineRunsFlag.Name) {
		args[keyBaseline] = args[baselineRunsFlag.Name]
	}
	if err != nil || len(operands) == 0 && !c.verb.NoTrace {
		return command{}, false
	}
	if !c.verb.NoTrace {
		c.path, operands = operands[0], operands[1:]
	}
	if len(operands) > 0 {
		i := slices.IndexFunc(fields, func(f schema.Field) bool { return f.Positional })
		if i < 0 {
			return command{}, false
		}
		args[fields[i].Name], err = fields[i].Parse(operands...)
	}
	c.args = args
	return c, err == nil
}

// commandToQuery replaces a command with a query, and declares the traces that it names.
func (s *spec) commandToQuery(c command) (diagnostics.Fix, bool) {
	// Each step edits the text that the one before it left.
	next := s
	step := func(edits []diagnostics.Edit) {
		if text, err := diagnostics.Apply(next.tree.Text, edits); err == nil {
			next = s.Parse(document.File{Path: s.path, Text: text}).(*spec)
		}
	}
	add := func(section string, entry syntax.Entry) {
		whole := syntax.Entry{Key: section, Value: syntax.Entries{entry}}
		if k, ok := next.top[section]; ok {
			step(next.tree.Update(k.Value, entry))
		} else if traces, ok := next.top[tracesField.Name]; ok && section != queriesField.Name {
			step(next.tree.InsertAfter(next.tree.Root, traces.Pair, whole))
		} else {
			step(next.tree.Update(next.tree.Root, whole))
		}
	}
	steps, capture := c.args.Text(stepsFlag.Name), c.args.Text(captureFlag.Name)
	declare := func(path, name string, runs bool) string {
		for _, t := range next.traces {
			if ref := next.ref(t); (slices.Equal(ref.Patterns, []string{path}) && ref.Runs == runs || t.name == path) &&
				(steps == "" || steps == ref.Steps) && (capture == "" || capture == ref.Capture) {
				return t.name
			}
		}
		if _, named := next.defaults[keyTrace]; !named && len(next.traces) == 1 && len(s.traces) == 1 {
			add(defaultsField.Name, syntax.Entry{Key: keyTrace, Value: next.traces[0].name}) // The other queries keep their trace.
		}
		name = unusedName(next.top[tracesField.Name].Value, name)
		entry := syntax.Entry{Key: name, Value: path}
		long := syntax.Entries{{Key: keyPath, Value: path}}
		if runs {
			long[0].Key, entry.Value = keyRuns, long
		}
		if steps != "" {
			long = append(long, syntax.Entry{Key: keySteps, Value: steps})
			entry.Value = long
		}
		if capture != "" {
			long = append(long, syntax.Entry{Key: keyCapture, Value: capture})
			entry.Value = long
		}
		add(tracesField.Name, entry)
		return name
	}

	step([]diagnostics.Edit{{Span: c.span}})
	trace, args := "", maps.Clone(c.args)
	if c.path != "" {
		trace = declare(c.path, "main", args.Has(runsFlag.Name))
	}
	if args.Has(keyBaseline) {
		args[keyBaseline] = declare(args.Text(keyBaseline), "before", args.Has(baselineRunsFlag.Name))
	}
	for _, class := range parseClasses(args.List(classFlag.Name)) {
		if next.top[classesField.Name].Value.Get(class.Name) == nil {
			add(classesField.Name, syntax.Entry{Key: class.Name, Value: class.Globs})
		}
	}
	for _, item := range args.List(peaksFlag.Name) {
		key, peak, _ := strings.Cut(item, "=")
		add(peaksField.Name, syntax.Entry{Key: key, Value: peak})
	}
	entries, name := next.newQuery(c.verb, trace, args), c.name
	if q := next.query(name); q != nil {
		step(next.tree.Update(q.Value, entries...))
	} else {
		name = unusedName(next.top[queriesField.Name].Value, c.verb.Name)
		add(queriesField.Name, syntax.Entry{Key: name, Value: entries})
	}
	if q := next.query(name); q == nil || len(q.readings) == 0 {
		return diagnostics.Fix{}, false
	}
	return diagnostics.Fix{Title: "Turn the command into a query", Edits: []diagnostics.Edit{textfile.Difference(s.tree.Text, next.tree.Text)}}, true
}

func parseClasses(items []string) []source.Class {
	var classes []source.Class
	for _, item := range items {
		if name, glob, starts := strings.Cut(item, "="); starts {
			classes = append(classes, source.Class{Name: name, Globs: []string{glob}})
		} else if last := len(classes) - 1; last >= 0 {
			classes[last].Globs = append(classes[last].Globs, item)
		}
	}
	return classes
}

// queryToCommand writes, in a comment above a query, the command that gives its answer in the spec's folder.
// There is none for a trace of several paths, or a baseline with steps or a capture of its own.
func (s *spec) queryToCommand(q *queryDecl) (diagnostics.Fix, bool) {
	r := q.readingFor(s.known.trace(q.trace))
	start := s.lineStart(q.Key.Span.Start)
	indent := s.tree.Text[start:q.Key.Span.Start]
	if r == nil || strings.Trim(indent, " ") != "" {
		return diagnostics.Fix{}, false
	}
	words, args := []string{"veloq-lsp", r.verb.source.Name(), r.verb.Name}, maps.Clone(r.args)
	for _, t := range []*traceDecl{q.trace, q.baseline} {
		if t != nil && (len(t.paths) != 1 || s.ref(t).Steps != s.ref(q.trace).Steps || s.ref(t).Capture != s.ref(q.trace).Capture) {
			return diagnostics.Fix{}, false
		}
	}
	if q.trace != nil {
		path := q.trace.paths[0].Text
		if strings.HasPrefix(path, "-") {
			path = "./" + path
		}
		if q.trace.runs {
			words = append(words, "--"+runsFlag.Name)
		}
		words = append(words, path)
	}
	if q.baseline != nil && q.baseline.runs {
		delete(args, keyBaseline)
		words = append(words, "--"+baselineRunsFlag.Name, q.baseline.paths[0].Text)
	} else if q.baseline != nil {
		args[keyBaseline] = q.baseline.paths[0].Text
	}
	words = append(words, schema.Words(args, r.verb.fields)...)
	if q.trace != nil {
		if q.trace.steps != nil {
			words = append(words, "--"+stepsFlag.Name, q.trace.steps.Text)
		}
		if q.trace.capture != nil {
			words = append(words, "--"+captureFlag.Name, q.trace.capture.Text)
		}
		if len(s.peaks) > 0 {
			words = append(words, "--"+peaksFlag.Name, strings.Join(s.peakItems(), ","))
		}
		for _, class := range s.classes {
			words = append(words, "--"+classFlag.Name, class.Name+"="+strings.Join(class.Globs, ","))
		}
	}
	for i, word := range words {
		words[i] = human.Shell(word)
	}
	newline := "\n"
	if strings.Contains(s.tree.Text, "\r\n") {
		newline = "\r\n"
	}
	comment := indent + "# " + strings.Join(words, " ") + newline
	edit := diagnostics.Edit{Span: diagnostics.Span{Start: start, End: start}, Text: comment}
	return diagnostics.Fix{Title: "Write the query as a command", Edits: []diagnostics.Edit{edit}}, !strings.HasSuffix(s.tree.Text[:start], comment)
}
