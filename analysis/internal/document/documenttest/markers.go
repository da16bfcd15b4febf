package documenttest

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"veloq-lsp/analysis/internal/document"
	"veloq-lsp/analysis/result"
	"veloq-lsp/diagnostics"
)

// A fixtureFile is one evaluated file of a fixture.
type fixtureFile struct {
	Outcome
	t        testing.TB
	name     string
	markers  []marker
	goldens  map[string]string
	lines    *diagnostics.Lines
	unlisted []diagnostics.Diagnostic
}

func (f *fixtureFile) check() {
	f.lines, f.unlisted = diagnostics.NewLines(f.File.Text), slices.Clone(f.Diagnostics)
	for _, m := range f.markers {
		if err := f.checkMarker(m); err != nil {
			f.t.Errorf("%s:%d: %s%q: %v", f.name, m.line+1, m.name, m.args, err)
		}
	}
	for _, d := range f.unlisted {
		f.t.Errorf("unlisted %s", f.describe(d))
	}
}

func (f *fixtureFile) checkMarker(m marker) error {
	if m.name == "hint" || m.name == "nohint" {
		return f.hint(m)
	}
	line := f.lines.Span(m.line)
	if len(m.args) < 2 || !strings.Contains(f.File.Text[line.Start:line.End], m.args[0]) {
		return fmt.Errorf("want a text of this line, and what to expect of it")
	}
	start := line.Start + strings.Index(f.File.Text[line.Start:line.End], m.args[0])
	at, args := diagnostics.Span{Start: start, End: start + len(m.args[0])}, m.args[1:]

	switch m.name {
	case "diag", "fix", "quickfix":
		return f.diagnostic(m, at)
	case "hover":
		hover := f.Document.(document.Hoverer).Hover(at.Start)
		if hover == nil {
			return fmt.Errorf("no hover")
		}
		return holds(hover.Markdown, args...)
	case "complete":
		return offers(f.Document.(document.Completer).Complete(at.End), args)
	case "accept":
		for _, completion := range f.Document.(document.Completer).Complete(at.End) {
			if completion.Label == args[0] {
				return f.givesLines([]diagnostics.Edit{completion.Edit}, args[1:])
			}
		}
	case "def":
		for _, place := range f.Document.(document.Navigator).Definition(at.Start) {
			file, _ := new(Host).ReadFile(place.Path)
			lines := diagnostics.NewLines(file.Text)
			span := lines.Span(lines.Line(place.Span.Start))
			return holds(file.Text[span.Start:span.End], args...)
		}
	case "refs":
		if got := f.Document.(document.Navigator).References(at.Start); strconv.Itoa(len(got)) != args[0] {
			return fmt.Errorf("got %v", got)
		}
		return nil
	case "rename":
		edits, err := f.Document.(document.Renamer).Rename(at.Start, args[0])
		if err != nil {
			return err
		}
		return f.givesGolden(edits, args[1])
	case "refactor":
		for _, fix := range f.Document.(document.Refactorer).Refactorings(at) {
			if strings.Contains(fix.Title, args[0]) {
				return f.givesGolden(fix.Edits, args[1])
			}
		}
	case "link":
		for _, link := range f.Document.(document.Linker).Links() {
			if link.Span == at && strings.HasSuffix(link.Path, args[0]) {
				return nil
			}
		}
	default:
		return fmt.Errorf("unknown marker")
	}
	return fmt.Errorf("there is none")
}

func (f *fixtureFile) diagnostic(m marker, at diagnostics.Span) error {
	i := slices.IndexFunc(f.unlisted, func(d diagnostics.Diagnostic) bool {
		// The span may be any occurrence of the text in the line.
		text := f.File.Text[d.Span.Start:d.Span.End]
		return d.Code == m.args[1] && f.lines.Line(d.Span.Start) == m.line &&
			(text == m.args[0] || d.Span.Start == at.Start && strings.Contains(text, "\n")) &&
			(m.name != "diag" || holds(d.Message+"\n"+d.Hint, m.args[2:]...) == nil)
	})
	if i < 0 {
		return fmt.Errorf("there is none")
	}
	d := f.unlisted[i]
	f.unlisted = slices.Delete(f.unlisted, i, i+1)
	switch {
	case m.name == "diag":
		return nil
	case len(d.Fixes) == 0:
		return fmt.Errorf("it has no fix")
	case m.name == "fix":
		return f.givesLines(d.Fixes[0].Edits, m.args[2:])
	}
	return f.givesGolden(d.Fixes[0].Edits, m.args[2])
}

func (f *fixtureFile) hint(m marker) error {
	var texts []string
	for _, hint := range f.Hints {
		if f.lines.Line(hint.Offset) == m.line {
			texts = append(texts, hint.Label, hint.Tooltip)
		}
	}
	if (len(texts) == 0) != (m.name == "nohint") {
		return fmt.Errorf("the line has the hints %q", texts)
	}
	return holds(strings.Join(texts, "\n"), m.args...)
}

func (f *fixtureFile) givesGolden(edits []diagnostics.Edit, golden string) error {
	if diff := cmp.Diff(f.goldens["@"+golden+"/"+f.name], f.Apply(f.t, edits)); diff != "" {
		return fmt.Errorf("(-want +got)\n%s", diff)
	}
	return nil
}

// givesLines checks that the edits bring about a run of lines: the text has more such runs than before.
func (f *fixtureFile) givesLines(edits []diagnostics.Edit, want []string) error {
	runs := func(text string) (n int) {
		lines := strings.Split(text, "\n")
		for i := range len(lines) - len(want) + 1 {
			if slices.EqualFunc(lines[i:i+len(want)], want, func(got, want string) bool { return strings.TrimSpace(got) == want }) {
				n++
			}
		}
		return n
	}
	if edited := f.Apply(f.t, edits); len(want) > 0 && runs(edited) <= runs(f.File.Text) {
		return fmt.Errorf("the edits are %+v", edits)
	}
	return nil
}

func holds(text string, parts ...string) error {
	for _, part := range parts {
		if !strings.Contains(text, part) {
			return fmt.Errorf("%q is not in %q", part, text)
		}
	}
	return nil
}

func offers(completions []result.Completion, want []string) error {
	var labels []string
	for _, completion := range completions {
		labels = append(labels, completion.Label)
	}
	rest := labels
	for _, label := range want {
		if absent, ok := strings.CutPrefix(label, "!"); ok && !slices.Contains(labels, absent) {
			continue
		}
		i := slices.Index(rest, label)
		if i < 0 {
			return fmt.Errorf("%s does not hold of %q", label, labels)
		}
		rest = rest[i+1:]
	}
	return nil
}
