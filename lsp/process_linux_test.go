package lsp

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"veloq-lsp/lsp/internal/lsptest"
)

// serveProcess runs the server as a process, and sends its id.
func serveProcess(pids chan<- int) func(context.Context, io.Reader, io.Writer) error {
	return func(_ context.Context, in io.Reader, out io.Writer) error {
		command := exec.Command(os.Args[0])
		command.Env, command.Stdout, command.Stderr = append(os.Environ(), serveVariable+"=1"), out, os.Stderr
		stdin, err := command.StdinPipe()
		if err = errors.Join(err, command.Start()); err != nil {
			return err
		}
		go func() {
			_, _ = io.Copy(stdin, in) // It fails once the server is gone.
			stdin.Close()
		}()
		pids <- command.Process.Pid
		return command.Wait()
	}
}

// children returns the folders in /proc of a process's children.
func children(pid int) (found []string) {
	all, _ := filepath.Glob("/proc/[0-9]*/status")
	for _, path := range all {
		if status, _ := os.ReadFile(path); strings.Contains(string(status), fmt.Sprintf("\nPPid:\t%d\n", pid)) {
			found = append(found, filepath.Dir(path))
		}
	}
	return found
}

func TestAVanishedClientLeavesNoProcess(t *testing.T) {
	for _, how := range []string{"its pipe closes", "its process dies"} {
		t.Run(how, func(t *testing.T) {
			client := exec.CommandContext(t.Context(), "sleep", "600")
			if err := client.Start(); err != nil {
				t.Fatal(err)
			}
			pids := make(chan int, 1)
			e := start(t, lsptest.Config{Serve: serveProcess(pids), ProcessID: client.Process.Pid})
			server := <-pids
			openSpec(e, basicSpec+slowQuery).AwaitHint("slow:", "3 kernels")
			var running []string
			for deadline := time.Now().Add(time.Minute); len(running) == 0; time.Sleep(10 * time.Millisecond) {
				if running = children(server); time.Now().After(deadline) {
					t.Fatal("the query has no process")
				}
			}

			if how == "its pipe closes" {
				e.Vanish()
			} else if err := client.Process.Kill(); err != nil || client.Wait() == nil {
				t.Fatalf("killing the client: %v", err)
			}
			if exit, ok := errors.AsType[*exec.ExitError](e.Wait()); !ok || exit.ExitCode() != 1 {
				t.Errorf("the server ended with %v, want exit code 1", exit)
			}
			for _, child := range running {
				if _, err := os.Stat(child); err == nil {
					t.Errorf("%s outlived the server", child)
				}
			}
		})
	}
}
