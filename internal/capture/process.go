package capture

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"syscall"
)

// inheritedIgnored lists the signals that this process was started to ignore, as nohup does with a hangup.
// It is read before main installs its own handlers, which would hide that.
var inheritedIgnored = slices.DeleteFunc(slices.Clone(forwardedSignals), func(s os.Signal) bool { return !signal.Ignored(s) })

// A StartError is a program that could not be started.
type StartError struct {
	Name string
	Err  error
}

func (e *StartError) Error() string {
	if e.notFound() {
		return e.Name + ": command not found"
	}
	return fmt.Sprintf("%s cannot be run: %v", e.Name, e.Err)
}

// ExitStatus is the one that a shell gives.
func (e *StartError) ExitStatus() int {
	if e.notFound() {
		return 127
	}
	return 126
}

func (e *StartError) notFound() bool {
	return errors.Is(e.Err, exec.ErrNotFound) || errors.Is(e.Err, os.ErrNotExist)
}

// An ending says how a program ended.
type ending struct {
	code        int
	signal      syscall.Signal // Zero unless a signal ended it.
	interrupted bool           // This process was told to stop while it ran.
}

func (e ending) exitStatus() int {
	if e.signal != 0 {
		return 128 + int(e.signal)
	}
	return e.code
}

// String completes a sentence that starts with "the program".
func (e ending) String() string {
	switch {
	case e.signal != 0:
		return fmt.Sprintf("was ended by signal %d (%s)", int(e.signal), e.signal)
	case e.code != 0:
		return fmt.Sprintf("failed with exit status %d", e.code)
	}
	return "ended"
}

// runToEnd runs a command, and passes on the signals that this process gets in the meantime.
func runToEnd(command *exec.Cmd) (end ending, err error) {
	signals := make(chan os.Signal, len(forwardedSignals))
	for _, s := range forwardedSignals {
		if slices.Contains(inheritedIgnored, s) {
			signal.Ignore(s) // The program inherits that.
		} else {
			signal.Notify(signals, s)
		}
	}
	defer signal.Stop(signals)
	witness := startWitness()
	defer func() { witness.stop() }()

	if err := command.Start(); err != nil {
		if cause, ok := errors.AsType[*os.PathError](err); ok {
			err = cause.Err
		}
		return end, &StartError{command.Args[0], err}
	}
	waited := make(chan error, 1)
	go func() { waited <- command.Wait() }()
	for {
		select {
		case s := <-signals:
			end.interrupted = end.interrupted || s == os.Interrupt || s == syscall.SIGTERM || s == syscall.SIGHUP
			if witness.sawSignal() {
				witness = startWitness()
			} else {
				_ = command.Process.Signal(s) // It fails only if the program has just ended.
			}
		case err := <-waited:
			if command.ProcessState == nil {
				return end, err
			}
			end.code = command.ProcessState.ExitCode()
			if status, ok := command.ProcessState.Sys().(syscall.WaitStatus); ok && status.Signaled() {
				end.signal = status.Signal()
			}
			return end, nil
		}
	}
}
