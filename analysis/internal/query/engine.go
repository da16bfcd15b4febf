package query

import (
	"context"
	"slices"
	"time"

	"veloq-lsp/analysis/internal/query/locate"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/internal/store"
)

// limits bound what a stranger's spec can cost. They are set above real use.
type limits struct {
	rows         int64         // Of one answer.
	exportedRows int64         // Of an answer that is exported.
	text         int64         // The bytes of text in those rows.
	queryTime    time.Duration // Of one query, its baseline included.
	search       locate.Limits

	idleTraces int // Kept open without a hold.
	outcomes   int // Remembered.
	cells      int // In all the remembered tables.
}

var defaultLimits = limits{
	rows: 100_000, exportedRows: 1_000_000, text: 256 << 20, queryTime: 2 * time.Minute, search: locate.Limits{Files: 16_384, Walked: 200_000},
	idleTraces: 32, outcomes: 512, cells: 4_000_000,
}

// An edit cancels an evaluation, and the next one soon asks for most of the same things.
// Work that nobody waits for goes on this long, so that it can be joined rather than begun again.
const (
	openGrace  = 3 * time.Second
	queryGrace = 200 * time.Millisecond
)

type engine struct {
	store   *store.Store
	sources []source.Source
	limits  limits

	stop    context.CancelFunc
	finder  *locate.Finder
	opening *flights[*openedTrace]
	pool    tracePool
	running *flights[Outcome]
	results *resultCache
}

// New returns an engine for at least one source. A file that no source claims goes to the first.
func New(db *store.Store, sources ...source.Source) Engine {
	return newEngine(db, defaultLimits, sources)
}

func newEngine(db *store.Store, limits limits, sources []source.Source) *engine {
	ctx, stop := context.WithCancel(context.Background())
	e := &engine{
		store: db, sources: sources, limits: limits, stop: stop,
		finder:  locate.New(sources),
		opening: newFlights[*openedTrace](ctx, "reading a trace", openGrace),
		running: newFlights[Outcome](ctx, "running a query", queryGrace),
		results: newResultCache(limits.outcomes, limits.cells),
	}
	e.pool = tracePool{maxIdle: limits.idleTraces, current: map[string]*openedTrace{}, closing: e.results.forget}
	return e
}

func (e *engine) Sources() []source.Source { return slices.Clone(e.sources) }

func (e *engine) Close() {
	e.stop()
	e.running.wait()
	e.opening.wait()
	e.pool.invalidateAll()
}
