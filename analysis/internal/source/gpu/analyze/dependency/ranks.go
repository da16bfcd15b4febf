package dependency

import (
	"context"
	"fmt"
	"slices"

	"github.com/sourcegraph/conc/pool"

	"veloq-lsp/analysis/internal/source/gpu/trace"
	"veloq-lsp/internal/cores"
)

// bytesPerEvent is the most memory that an event takes while its file's graph is built and replayed.
const bytesPerEvent = 96

// UnlaunchedError is returned for a file in which most device work cannot be tied to the host.
type UnlaunchedError struct {
	File            *trace.File
	Unlaunched, All int
}

func (e UnlaunchedError) Error() string {
	return fmt.Sprintf("%s: %d of %d device events have no launch call", e.File.Label, e.Unlaunched, e.All)
}

// A Scope is a graph, and those of its windows that a question is about. It has at least one.
type Scope struct {
	*Graph
	Chosen []Window
}

// Steps returns the number of chosen windows that are steps.
func (s Scope) Steps() int64 {
	if s.Chosen[0].Step == None {
		return 0
	}
	return int64(len(s.Chosen))
}

// Map calls a function for each rank of each file that a filter's rank and steps admit, and returns its values in that order.
// Files are worked on in parallel, as many at once as there is memory for.
func Map[T any](ctx context.Context, t *trace.Trace, filter trace.Filter, visit func(Scope) (T, error)) ([]T, error) {
	return MapFiles(ctx, t, t.FilesOf(filter), func(file *trace.File) (values []T, err error) {
		scopes, err := Scopes(t, file, filter)
		for _, scope := range scopes {
			value, err := visit(scope)
			if err != nil {
				return nil, err
			}
			values = append(values, value)
		}
		return values, err
	})
}

// MapFiles is Map for a function that takes a whole file, and may build its graphs.
func MapFiles[T any](ctx context.Context, t *trace.Trace, files []*trace.File, visit func(*trace.File) ([]T, error)) ([]T, error) {
	largest := int64(1)
	for _, file := range files {
		largest = max(largest, file.Survey.Events)
	}
	fitting := t.Store.MemoryLimit() / 2 / (largest * bytesPerEvent)
	workers := pool.New().WithContext(ctx).WithCancelOnError().WithFirstError().WithMaxGoroutines(int(min(max(fitting, 1), int64(cores.Count))))
	values := make([][]T, len(files))
	for i, file := range files {
		workers.Go(func(ctx context.Context) (err error) {
			if err = ctx.Err(); err == nil {
				values[i], err = visit(file)
			}
			return err
		})
	}
	err := workers.Wait()
	return slices.Concat(values...), err
}

// Scopes returns the graphs of a file's ranks that a filter admits, with the windows that it admits.
func Scopes(t *trace.Trace, file *trace.File, filter trace.Filter) (scopes []Scope, err error) {
	graphs, err := graphsOf(t, file)
	if err != nil {
		return nil, err
	}
	for _, g := range graphs {
		if !filter.AdmitsRank(g.Rank) {
			continue
		}
		if unlaunched, all := g.Unlaunched(); 2*unlaunched > all {
			return nil, UnlaunchedError{file, unlaunched, all}
		}
		if chosen := g.chooseWindows(t, filter); len(chosen) > 0 {
			scopes = append(scopes, Scope{g, chosen})
		}
	}
	return scopes, nil
}

// graphsOf builds a file's graphs. They are kept with the trace if those of all its files would fit in a part of the memory.
func graphsOf(t *trace.Trace, file *trace.File) ([]*Graph, error) {
	if err := t.CheckMemory(file.Survey.Events, "events with their dependencies", bytesPerEvent); err != nil {
		return nil, err
	}
	buildAll := func() (*[]*Graph, error) {
		var graphs []*Graph
		events, err := readEvents(t, file)
		if err != nil {
			return nil, err
		}
		for _, p := range processesOf(file) {
			graphs = append(graphs, build(events, p))
		}
		return &graphs, nil
	}
	var graphs *[]*Graph
	var err error
	if t.EventCount()*bytesPerEvent <= t.Store.MemoryLimit()/4 {
		type key struct{ file *trace.File }
		graphs, err = trace.Keep(t, key{file}, buildAll)
	} else {
		graphs, err = buildAll()
	}
	if err != nil {
		return nil, err
	}
	return *graphs, nil
}

// chooseWindows returns the windows that a filter on steps admits.
func (g *Graph) chooseWindows(t *trace.Trace, filter trace.Filter) []Window {
	if !filter.Step.Present() && !filter.InSteps {
		return g.Windows
	}
	filter.Files, filter.Rank, filter.Window = []*trace.File{g.File}, g.Rank, nil
	admitted := map[int64]bool{} // By the step's start.
	for _, step := range t.WholeSteps(filter) {
		admitted[step.Start-g.File.Base()] = true
	}
	return slices.DeleteFunc(slices.Clone(g.Windows), func(w Window) bool { return w.Step == None || !admitted[g.starts[w.Step]] })
}
