package lsp

import (
	"fmt"
	"math/rand/v2"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"veloq-lsp/lsp/internal/lsptest"
)

// usage is what a server could leak.
type usage struct{ goroutines, descriptors, heapKiB int }

func measure() usage {
	runtime.GC()
	runtime.GC() // The first one only moves what pools hold.
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	descriptors, _ := os.ReadDir("/dev/fd") // Where there is no such folder, there is no count.
	return usage{runtime.NumGoroutine(), len(descriptors), int(memory.HeapAlloc >> 10)}
}

// A storm types at random in a spec: it changes a query's threshold, and adds and deletes noise in the comments above it.
type storm struct {
	*rand.Rand
	buffer    *lsptest.Buffer
	noise     []string // The pieces between the first "#" and the spec.
	threshold int      // The query finds the kernels of more than so many ms, and a half.
}

const stormSpec = "\r\ntraces: {run: trace.json}\r\nqueries:\r\n  slow: {verb: search, type: kernel, duration: \">%d.5ms\", expect: [rows < 0]}\r\n"

var noisePieces = []string{"😀", "é", "👩‍🔬", "a", " ", "中", "\r\n#", "\n#", "\t", `\"`}

func (s *storm) text() string {
	return "#" + strings.Join(s.noise, "") + fmt.Sprintf(stormSpec, s.threshold)
}

// next changes the storm's own state, and returns the edit that does the same to the buffer.
func (s *storm) next() lsptest.TextEdit {
	if s.IntN(3) == 0 {
		before, _, _ := strings.Cut(s.text(), ".5ms")
		s.threshold = s.IntN(5)
		return lsptest.TextEdit{Range: lsptest.Range{Start: lsptest.End(before[:len(before)-1]), End: lsptest.End(before)}, NewText: fmt.Sprint(s.threshold)}
	}
	from := s.IntN(len(s.noise) + 1)
	to := min(from+s.IntN(2+len(s.noise)/20), len(s.noise))
	at := func(i int) lsptest.Position { return lsptest.End("#" + strings.Join(s.noise[:i], "")) }
	edit := lsptest.TextEdit{Range: lsptest.Range{Start: at(from), End: at(to)}, NewText: noisePieces[s.IntN(len(noisePieces))]}
	s.noise = slices.Replace(s.noise, from, to, edit.NewText)
	return edit
}

func TestEditStorm(t *testing.T) {
	texts := make(chan string, 1)
	e := start(t, lsptest.Config{Serve: serveWith(func(s *server) {
		for path := range s.buffers {
			texts <- s.session.Snapshot(path).Text()
		}
	})})
	const edits = 10_000
	s := &storm{Rand: rand.New(rand.NewPCG(1, 2))}
	s.buffer = openSpec(e, s.text())

	// The budget fails with the number of rows, so both the hint and the diagnostic say which text they are of.
	type truth struct{ line, rows int }
	var mu sync.Mutex
	truths, judged := make([]truth, edits+2), 0
	judge := func(version, line int, text, format string) {
		mu.Lock()
		defer mu.Unlock()
		want := truths[version]
		if judged++; line != want.line || !strings.Contains(text, fmt.Sprintf(format, want.rows)) {
			t.Errorf("version %d has %q on line %d, want %+v", version, text, line, want)
		}
	}
	s.buffer.AwaitCodes("spec.expect-failed")
	truths[1] = truth{3, 5}
	s.buffer.Observe(func(version int, found []lsptest.Diagnostic) {
		for _, d := range found {
			judge(version, d.Range.Start.Line, d.Message, "%d is not")
		}
	}, func(version int, hints []lsptest.Hint) {
		for _, hint := range hints {
			if strings.Contains(hint.Label, "kernel") {
				judge(version, hint.Position.Line, hint.Label, "%d kernel")
			}
		}
	})

	var warm usage
	for i := 1; i <= edits; i++ {
		changes := []lsptest.TextEdit{s.next()}
		for s.IntN(4) == 0 {
			changes = append(changes, s.next())
		}
		mu.Lock()
		truths[s.buffer.Version()+1] = truth{lsptest.End(s.text()).Line - 1, 5 - s.threshold}
		mu.Unlock()
		s.buffer.Edit(changes...)
		switch {
		case i%500 == 0:
			s.buffer.AwaitCodes("spec.expect-failed")
			s.buffer.AwaitHint("slow:", fmt.Sprint(5-s.threshold, " kernel"))
			e.Call("test", nil, nil)
			if got := <-texts; got != s.text() || got != s.buffer.Text() {
				t.Fatalf("after %d edits the server has %q, want %q", i, got, s.text())
			}
		case s.IntN(20) == 0:
			time.Sleep(time.Duration(s.IntN(12_000)) * time.Microsecond) // So that edits meet evaluations at every stage.
		}
		if i == edits/5 {
			warm = measure()
		}
	}

	// Work that was given up may take a moment to stop.
	flat := func(u usage) bool {
		return u.goroutines <= warm.goroutines+2 && u.descriptors <= warm.descriptors+2 && u.heapKiB <= warm.heapKiB+1024
	}
	end := measure()
	for deadline := time.Now().Add(20 * time.Second); !flat(end) && time.Now().Before(deadline); end = measure() {
		time.Sleep(100 * time.Millisecond)
	}
	mu.Lock()
	defer mu.Unlock()
	t.Logf("judged %d results; %+v when warm, %+v at the end", judged, warm, end)
	if !flat(end) || judged < 40 {
		t.Fail()
	}
}
