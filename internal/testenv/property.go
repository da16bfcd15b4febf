package testenv

import (
	"flag"
	"strconv"
	"sync"
	"testing"

	"pgregory.net/rapid"
)

// seedRapid sets rapid's flags, which are its only interface for a seed.
var seedRapid = sync.OnceValue(func() error {
	// The seed replays a failure, so no file of it is left in the source tree.
	if err := flag.Set("rapid.nofailfile", "true"); err != nil || flag.Lookup("rapid.seed").Value.String() != "0" {
		return err
	}
	return flag.Set("rapid.seed", "1")
})

// Property checks a property on the same generated cases in every run. RAPID_SEED chooses others.
func Property(t *testing.T, property func(*rapid.T)) {
	t.Helper()
	if err := seedRapid(); err != nil {
		t.Fatal(err)
	}
	rapid.Check(t, property) //nolint:forbidigo // This is the one seeded call.
}

// CostlyProperty is Property with fewer cases, for a test that is not parallel. The flag -rapid.checks overrides their number.
func CostlyProperty(t *testing.T, cases int, property func(*rapid.T)) {
	t.Helper()
	if checks := flag.Lookup("rapid.checks"); checks.Value.String() == checks.DefValue {
		if err := checks.Value.Set(strconv.Itoa(cases)); err != nil {
			t.Fatal(err)
		}
		defer func() { _ = checks.Value.Set(checks.DefValue) }() // It was the value a moment ago.
	}
	Property(t, property)
}
