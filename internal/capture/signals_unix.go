//go:build unix

package capture

import (
	"os"
	"os/exec"
	"syscall"
	"time"
)

// Schedulers warn a job of its time limit with the two user signals.
var forwardedSignals = []os.Signal{syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGUSR1, syscall.SIGUSR2}

// witnessDelay is how long a witness may take to die of a signal.
const witnessDelay = 250 * time.Millisecond

// A witness tells a signal that was sent to this process alone from one that was sent to its whole group, as a terminal
// sends Ctrl-C. The program has had the latter already, and a second one would interrupt its own cleaning up.
// The witness is an idle process in the same group, which any such signal ends.
type witness struct {
	process *os.Process // Nil if it could not be started.
	ended   chan struct{}
}

func startWitness() *witness {
	w := &witness{ended: make(chan struct{})}
	command := exec.Command("/bin/sh", "-c", "ulimit -c 0; read line")
	if _, err := command.StdinPipe(); err != nil || command.Start() != nil {
		return w
	}
	w.process = command.Process
	go func() {
		_ = command.Wait() // It can only end by a signal.
		close(w.ended)
	}()
	return w
}

// sawSignal reports whether the signal that has just arrived went to the whole group.
func (w *witness) sawSignal() bool {
	select {
	case <-w.ended:
		return true
	case <-time.After(witnessDelay):
		return false
	}
}

func (w *witness) stop() {
	if w.process != nil {
		_ = w.process.Kill() // It fails only if the witness has ended.
		<-w.ended
	}
}
