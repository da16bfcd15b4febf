package clause

import (
	"veloq-lsp/diagnostics"
	"veloq-lsp/internal/explain"
)

// Codes lists the codes that a clause can raise.
var Codes explain.Catalog

// Invalid is the code of a clause that is not well formed.
var (
	Invalid = Codes.Add(diagnostics.Error, "spec.invalid-clause",
		"A value of `per`, `where`, `expect` or `sort` is not well formed.",
		"An item of `where` is `COLUMN OP LITERAL` and one of `expect` is `TERM OP LITERAL`, where OP is `<`, `<=`, `>`, `>=`, `==` or `!=`: "+
			"`sum(self) < 40ms`. An item of `sort` is `COLUMN`, `COLUMN:asc` or `COLUMN:desc`. `per` takes only `step`.")
	unknownColumn = Codes.Add(diagnostics.Error, "spec.unknown-column",
		"`where`, `expect` or `sort` names a column that the answer does not have.",
		"Columns are the fields of the answer's JSON rows. A trailing `_ns`, `_bytes` or `_pct` may be left out, and `axes.name` may be written `name`. "+
			"The hint lists the columns of this query.")
	wrongUnit = Codes.Add(diagnostics.Error, "spec.wrong-unit",
		"A literal lacks a unit, or has one that does not suit its column.",
		"Durations take `ns`, `us`, `ms` or `s`; sizes `B`, `KiB`, `MiB`, `GiB` or `TiB` (or `kB`, `MB`, `GB`, `TB`); "+
			"shares and changes `%`; counts none. Zero needs no unit.")
	needsBaseline = Codes.Add(diagnostics.Error, "spec.needs-baseline",
		"A clause speaks of a change, but the query has no `baseline`.",
		"`change(…)`, `delta(…)` and the columns `status`, `baseline.*`, `delta.*` and `change_pct.*` compare two traces. "+
			"Name the second one with `baseline`.")
)
