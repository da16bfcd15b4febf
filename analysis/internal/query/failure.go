package query

import (
	"errors"
	"io/fs"
	"strings"

	"veloq-lsp/analysis/internal/query/locate"
	"veloq-lsp/analysis/internal/relation"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/internal/store"
	"veloq-lsp/analysis/internal/store/cache"
	"veloq-lsp/diagnostics"
)

var sqlCodes = map[store.Phase]source.SharedCode{
	store.Opening: sqlOpen, store.Preparing: sqlPrepare, store.Querying: sqlQuery, store.Reading: sqlRead,
}

// openFailure explains why a trace could not be read.
func openFailure(from source.Source, ref TraceRef, err error) source.Problem {
	if errors.Is(err, errRewritten) || errors.Is(err, cache.ErrChanging) {
		return source.NewProblem(inputChanging.Of(from), "", "%s is still being written", ref.path())
	}
	return failure(from, err)
}

// queryFailure explains why a query has no answer.
func queryFailure(from source.Source, verb source.Verb, err error) source.Problem {
	if errors.Is(err, relation.ErrOverflow) {
		return source.NewProblem(countOverflow(from, verb), "", "a count or sum is too large for 64 bits").WithCause(err)
	}
	return failure(from, err)
}

func failure(from source.Source, err error) source.Problem {
	if problem, ok := errors.AsType[source.Problem](err); ok {
		return problem
	}
	firstLine, _, _ := strings.Cut(err.Error(), "\n")
	problem := func(code source.SharedCode) source.Problem {
		return source.NewProblem(code.Of(from), "", "%s", firstLine).WithCause(err)
	}
	if failed, ok := errors.AsType[*store.Error](err); ok {
		return problem(sqlCodes[failed.Phase])
	}
	if errors.Is(err, cache.ErrUnwritable) {
		return problem(cacheWrite).WithHint("free some space, or set VELOQ_CACHE_DIR")
	}
	if _, ok := errors.AsType[*fs.PathError](err); ok {
		return problem(locate.Unreadable)
	}
	return problem(internalError).WithHint("this is a bug in veloq-lsp")
}

func isError(problem source.Problem) bool { return problem.Severity == diagnostics.Error }
