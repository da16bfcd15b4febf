package query

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"veloq-lsp/analysis/internal/query/clause"
	"veloq-lsp/analysis/internal/schema"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/internal/bug"
)

// maxClauses bounds the items of where, expect and sort, each of which adds to one statement.
const maxClauses = 256

func (e *engine) Check(from source.Source, verb source.Verb, args schema.Args) (problems []source.Problem) {
	err := bug.Catch("checking a query", func() error {
		args = e.withDefaults(verb, args)
		_, shared := checkTableKeys(from, verb, args)
		problems = inReportingOrder(verb, shared, verb.Bind(args, nil).Problems)
		return nil
	})
	if err != nil {
		return []source.Problem{failure(from, err)}
	}
	return problems
}

// checkTableKeys returns the clauses that are well formed, and what is wrong with the keys that every table takes.
func checkTableKeys(from source.Source, verb source.Verb, args schema.Args) (clauses []clause.Clause, problems []source.Problem) {
	if verb.NoTable {
		return nil, nil
	}
	if limit := args.Int(keyLimit); args.Has(keyLimit) && limit < 1 {
		problems = append(problems, source.NewProblem(limitTooSmall.Of(from), keyLimit, "limit %d leaves no rows to show", limit).
			WithHint("give at least 1, or leave the limit out").
			WithFix("Set a limit that shows rows", source.Set(keyLimit, cmp.Or(verb.Limit, 100))))
	}
	if per := args.Text(keyPer); args.Has(keyPer) && per != perStep {
		problems = append(problems, source.NewProblem(clause.Invalid, keyPer, "figures cannot be divided per %q", per).
			WithHint("per takes only step").WithFix("Use step", source.Set(keyPer, perStep)))
	}
	for _, key := range []string{clause.Where, clause.Expect, clause.Sort} {
		if items := args.List(key); len(items) > maxClauses {
			problems = append(problems, source.NewProblem(clause.Invalid, key, "%s has %d items, and may have %d", key, len(items), maxClauses))
			continue
		}
		for _, item := range args.List(key) {
			c, err := clause.Parse(key, strings.TrimSpace(item))
			c.Items = args.List(key)
			if err == nil && !args.Has(keyBaseline) && slices.ContainsFunc(c.Term.Calls, clause.Word.Comparative) {
				err = c.MissingBaseline()
			}
			if problem, failed := errors.AsType[source.Problem](err); failed {
				problems = append(problems, problem)
			} else {
				clauses = append(clauses, c)
			}
		}
	}
	return clauses, problems
}
