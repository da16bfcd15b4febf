//go:build unix

package capture

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"
	"testing"
)

// The program takes a second to clean up after a signal, and then says how many it has had.
const countingProgram = `n=0; trap 'n=$((n+1))' TERM; echo ready
i=0; while [ $n = 0 ] && [ $i -lt 600 ]; do sleep 0.05; i=$((i+1)); done
for i in 1 2 3 4 5 6 7 8 9 10; do sleep 0.1; done; echo "signals: $n"; exit 42`

// TestMain lets the test's own executable stand in for the command, in a process group of its own.
func TestMain(m *testing.M) {
	if dir := os.Getenv("CAPTURE_TEST_FOLDER"); dir != "" {
		outcome, err := Run(Program{Args: []string{"sh", "-c", countingProgram}, Out: os.Stdout}, Options{}, dir)
		fmt.Println(outcome.ExitStatus, outcome.Interrupted, err)
		return
	}
	m.Run()
}

func TestTheProgramGetsASignalOnce(t *testing.T) {
	for name, sign := range map[string]int{"to the command": 1, "to its group": -1} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			command := exec.Command(os.Args[0])
			command.Env = append(os.Environ(), "CAPTURE_TEST_FOLDER="+t.TempDir())
			command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
			pipe, err := command.StdoutPipe()
			if err == nil {
				err = command.Start()
			}
			if err != nil {
				t.Fatal(err)
			}
			out := bufio.NewReader(pipe)
			if _, err := out.ReadString('\n'); err != nil {
				t.Fatal(err)
			}
			if err := syscall.Kill(sign*command.Process.Pid, syscall.SIGTERM); err != nil {
				t.Fatal(err)
			}
			rest, _ := io.ReadAll(out)
			if err := command.Wait(); err != nil || string(rest) != "signals: 1\n42 true <nil>\n" {
				t.Errorf("it printed %q: %v", rest, err)
			}
		})
	}
}
