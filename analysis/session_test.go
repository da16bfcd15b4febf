package analysis

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"veloq-lsp/analysis/internal/document"
	"veloq-lsp/analysis/internal/textfile"
	"veloq-lsp/analysis/result"
	"veloq-lsp/diagnostics"
	"veloq-lsp/internal/bug"
)

// scriptKind is a kind of document whose lines say what its evaluation does. Each becomes a part with a hint:
//
//	say WORD    has a diagnostic on WORD, with a fix
//	read FILE   shows that file's text
//	hang        reports progress until it is cancelled
//	panic       does
//
// The lines run side by side, but for those after "hang" or "panic", which never do.
type scriptKind struct{}

type script struct{ document.File }

func (scriptKind) Match(path string, _ []byte) bool { return strings.HasSuffix(path, ".script") }
func (scriptKind) Codes() []diagnostics.Code        { return nil }
func (scriptKind) Parse(file document.File) document.Document {
	if file.Text == "panic early" {
		panic("in the parser")
	}
	return script{file}
}

func (script) Diagnostics() []diagnostics.Diagnostic { return nil }

func (s script) Basis(key string) string {
	if slices.Contains(strings.Split(s.Text, "\n"), key) {
		return key
	}
	return ""
}

func (s script) Evaluate(ctx context.Context, host document.Host, emit func(result.Part)) error {
	var running sync.WaitGroup
	defer running.Wait()
	end := -1
	for line := range strings.SplitSeq(s.Text, "\n") {
		end += len(line) + 1
		verb, word, _ := strings.Cut(line, " ")
		part := result.Part{Key: line, Hints: []result.Hint{{Offset: end, Label: word}}}
		switch span := (diagnostics.Span{Start: end - len(word), End: end}); verb {
		case "say":
			part.Diagnostics = append(part.Diagnostics, diagnostics.Code{Name: "said"}.At(span, "said").WithFix("Drop", diagnostics.Edit{Span: span}))
		case "read":
			file, err := host.ReadFile(filepath.Join(filepath.Dir(s.Path), word))
			if part.Hints[0].Label = file.Text; err != nil {
				part.Hints[0].Label = errors.Unwrap(err).Error()
			}
		case "hang":
			_, end := host.Progress("hanging")
			<-ctx.Done()
			end()
			emit(result.Part{Hints: []result.Hint{{Label: "too late"}}})
			return ctx.Err()
		case "panic":
			panic("in the evaluation")
		}
		running.Go(func() { emit(part) })
	}
	return nil
}

type sessionTest struct {
	*testing.T
	*Session
	dir     string
	changed chan struct{}
	hanging chan func() // The cancel function of each "hang".
	ended   chan bool   // A value for each "hang" that was cancelled.
}

// newSessionTest starts a session on scripts, unless setup changes that.
func newSessionTest(t *testing.T, options Options, setup ...func(*Workspace)) *sessionTest {
	s := &sessionTest{T: t, dir: t.TempDir(), changed: make(chan struct{}, 1), hanging: make(chan func(), 9), ended: make(chan bool, 9)}
	options.CacheDir = t.TempDir()
	options.Progress = func(_ string, cancel func()) (func(int64, int64), func()) {
		s.hanging <- cancel
		return func(int64, int64) {}, func() { s.ended <- true }
	}
	w := New(options)
	w.kinds = []document.Kind{scriptKind{}}
	for _, change := range setup {
		change(w)
	}
	s.Session = w.NewSession(func(string) {
		select {
		case s.changed <- struct{}{}:
		default:
		}
	})
	t.Cleanup(func() { s.Close(); w.Close() })
	return s
}

func (s *sessionTest) path(name string) string { return filepath.Join(s.dir, name) }

func (s *sessionTest) write(name, content string) string {
	s.Helper()
	if err := os.WriteFile(s.path(name), []byte(content), 0o666); err != nil {
		s.Fatal(err)
	}
	return s.path(name)
}

// summary returns the labels of a snapshot's hints, and then the code and text of its diagnostics.
func summary(snapshot *Snapshot) string {
	var words []string
	for _, hint := range snapshot.Hints() {
		words = append(words, hint.Label)
	}
	for _, d := range snapshot.Diagnostics() {
		words = append(words, fmt.Sprintf("%s(%s)", d.Code, snapshot.Text()[d.Span.Start:d.Span.End]))
	}
	return strings.Join(words, " ")
}

// await waits until the evaluation of a.script has ended with this summary.
func (s *sessionTest) await(want string) {
	s.Helper()
	s.awaitDone("a.script", func(snapshot *Snapshot) bool { return summary(snapshot) == want })
}

func (s *sessionTest) awaitDone(name string, wanted func(*Snapshot) bool) *Snapshot {
	s.Helper()
	for {
		snapshot := s.Snapshot(s.path(name))
		if snapshot.Done() && wanted(snapshot) {
			return snapshot
		}
		select {
		case <-s.changed:
		case <-time.After(30 * time.Second):
			s.Fatalf("still %q (done: %v)", summary(snapshot), snapshot.Done())
		}
	}
}

func (s *sessionTest) set(text string) { s.SetText(s.path("a.script"), text) }

func TestAnEditKeepsWhatItDidNotTouchAndCancelsTheRest(t *testing.T) {
	s := newSessionTest(t, Options{})
	s.set("say one\nsay two\nsay three")
	s.await("one two three said(one) said(two) said(three)")
	before := s.Snapshot(s.path("a.script"))

	s.set("say one\nhang a while\nsay three")
	<-s.hanging
	after := s.Snapshot(s.path("a.script"))
	if got, want := summary(after), "one three said(one) said(three)"; got != want || after.Done() {
		t.Fatalf("during the evaluation: %q, want %q", got, want)
	}
	if fixed, _ := after.rev.content.Edited(after.Diagnostics()[1].Fixes[0].Edits); string(fixed) != "say one\nhang a while\nsay " {
		t.Errorf("the fix that was kept gives %q", fixed)
	}
	if got := summary(before); got != "one two three said(one) said(two) said(three)" {
		t.Errorf("the old snapshot changed to %q", got)
	}

	s.set("say one\nhang a while\nsay thirty\nsay three") // Both lines start with "say th".
	<-s.ended
	<-s.hanging
	if got, want := summary(s.Snapshot(s.path("a.script"))), "one three said(one) said(three)"; got != want {
		t.Errorf("after an insertion: %q, want %q", got, want)
	}

	s.set("say four")
	<-s.ended
	s.await("four said(four)")
}

func TestDependantsFollowTheirIncludes(t *testing.T) {
	s := newSessionTest(t, Options{})
	s.set("read b")
	s.await("no such file or directory")
	s.write("b", "saved")
	s.await("saved")
	s.SetText(s.path("b"), "unsaved")
	s.await("unsaved")
	s.SetText(s.path("b"), "\uFEFFedited")
	s.await("edited")
	s.Forget(s.path("b"))
	s.await("saved")
	s.write("b", "\n\xE9")
	s.await("line 2 is not valid UTF-8")

	s.set("say alone")
	s.await("alone said(alone)")
	before := s.Snapshot(s.path("a.script"))
	s.SetText(s.path("b"), "no longer included")
	if s.Snapshot(s.path("a.script")) != before || s.Snapshot(s.path("b")) != nil {
		t.Error("a file that is neither a document nor included caused work")
	}
}

func TestDocumentsMayIncludeEachOther(t *testing.T) {
	s := newSessionTest(t, Options{})
	s.set("read b.script")
	s.SetText(s.path("b.script"), "read a.script")
	s.await("read a.script")
}

func TestCancelAndResume(t *testing.T) {
	s := newSessionTest(t, Options{})
	s.set("hang")
	(<-s.hanging)()
	s.await("file.cancelled()")
	s.Resume(s.path("a.script"))
	<-s.hanging
	if got := summary(s.Snapshot(s.path("a.script"))); got != "" {
		t.Errorf("after resuming: %q", got)
	}
	s.Forget(s.path("a.script"))
	<-s.ended
	<-s.ended
}

func TestAPanicCostsOneEvaluation(t *testing.T) {
	s := newSessionTest(t, Options{})
	for _, text := range []string{"panic", "panic early"} {
		s.set(text)
		s.await("file.internal-error()")
		if bugs := bug.Take(); len(bugs) != 1 {
			t.Errorf("%q recorded %v", text, bugs)
		}
		s.set("say fine")
		s.await("fine said(fine)")
	}
}

func TestAnUntrustedWorkspaceEvaluatesNothing(t *testing.T) {
	s := newSessionTest(t, Options{Untrusted: true})
	s.set("say hello\npanic")
	s.await("")
}

func TestEvaluateOnce(t *testing.T) {
	s := newSessionTest(t, Options{})
	s.write("b", "included")
	huge := s.write("huge.script", "")
	if err := os.Truncate(huge, textfile.MaxSize+1); err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]string{
		s.write("order.script", "say z\nread b\nsay a"):                "z included a said(z) said(a)",
		s.write("marked.script", "\uFEFFsay é"):                        "é said(é)",
		s.write("wide.script", "\xFF\xFEs\x00a\x00y\x00 \x00\xE9\x00"): "é said(é)",
		s.write("latin.script", "say caf\xE9"):                         "caf? said(caf?) file.encoding(?)",
		huge:                                                           "file.too-large()",
	} {
		snapshot, err := s.workspace.Evaluate(t.Context(), path)
		if err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(want, summary(snapshot)); diff != "" || !snapshot.Done() || !s.workspace.Recognizes(path) {
			t.Errorf("%s: done %v\n%s", path, snapshot.Done(), diff)
		}
	}
	for path, want := range map[string]error{
		s.path("b"): ErrUnrecognized, s.write("model.py", ""): ErrUnrecognized, s.path("missing.script"): os.ErrNotExist, s.dir: textfile.ErrNotRegular,
	} {
		if _, err := s.workspace.Evaluate(t.Context(), path); !errors.Is(err, want) || s.workspace.Recognizes(path) {
			t.Errorf("%s: got %v, want %v", path, err, want)
		}
	}
}
