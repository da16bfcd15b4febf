package main

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestProgressLine(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out strings.Builder
		line := &progressLine{out: &out, width: 20}
		_, end := line.begin("Quick", nil)
		time.Sleep(progressDelay / 2)
		end()

		report, end := line.begin("Reading \x1b a long path", nil)
		report(1, 4)
		time.Sleep(progressDelay + progressInterval/2)
		end()
		time.Sleep(time.Second)
		if want := "\rReading \\x1b … 25%\x1b[K\r\x1b[K"; out.String() != want {
			t.Errorf("got %q, want %q", out.String(), want)
		}
	})
}
