// Package bug turns a panic into an error, so that it costs one request or evaluation and not the process.
// Each is logged and recorded, and a test run that calls [Main] fails on any that no test expected.
package bug

import (
	"fmt"
	"log/slog"
	"os"
	"runtime/debug"
	"strings"
	"sync"
)

// maxRecorded bounds the memory of a server that meets the same bug all day.
const maxRecorded = 100

var recorded struct {
	sync.Mutex
	bugs []error
}

// Catch calls f. If f panics, Catch records that and returns it as an error that says what was being done.
func Catch(doing string, f func() error) (err error) {
	defer func() {
		if p := recover(); p != nil {
			// A panic that comes through a worker pool has its first stack in the following lines.
			summary, _, _ := strings.Cut(fmt.Sprint(p), "\n")
			err = fmt.Errorf("internal error while %s: %s", doing, summary)
			record(fmt.Errorf("panic while %s: %v\n%s", doing, p, debug.Stack()))
		}
	}()
	return f()
}

func record(bug error) {
	slog.Error(bug.Error())
	recorded.Lock()
	defer recorded.Unlock()
	if len(recorded.bugs) < maxRecorded {
		recorded.bugs = append(recorded.bugs, bug)
	}
}

// Take returns the recorded bugs and forgets them. It is for a test that causes one on purpose.
func Take() []error {
	recorded.Lock()
	defer recorded.Unlock()
	bugs := recorded.bugs
	recorded.bugs = nil
	return bugs
}

// Main is a TestMain that fails the run if a bug was recorded.
func Main(m interface{ Run() int }) {
	code := m.Run()
	for _, bug := range Take() {
		fmt.Fprintln(os.Stderr, "FAIL:", bug)
		code = 1
	}
	os.Exit(code)
}
