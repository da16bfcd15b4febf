package source

// A Comparer is a Trace that has questions of its own for a comparison.
type Comparer interface {
	// Comparisons returns the questions worth asking first about what has changed since a baseline of the same source.
	// Those that compare refer to the baseline by the given name. Each runs without errors.
	Comparisons(baseline Trace, name string) []Starter
	// DetectedRuns returns the paths of each run, as the user would write them, in the order of their recording.
	// It returns nothing if the user declared the runs.
	DetectedRuns() [][]string
}
