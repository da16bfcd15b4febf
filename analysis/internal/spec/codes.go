package spec

import (
	"veloq-lsp/analysis/internal/syntax"
	"veloq-lsp/diagnostics"
	"veloq-lsp/internal/explain"
)

var codes explain.Catalog

var (
	badSyntax = codes.Add(diagnostics.Error, "spec.syntax", "The text is not valid YAML.",
		"The entry that holds the mistake is not read; the rest of the spec is. "+
			"A spec is one YAML document in UTF-8, indented with spaces. Keys of one mapping start in the same column, "+
			"and each is followed by a colon and a space.")
	needsQuotes = codes.Add(diagnostics.Error, "spec.needs-quotes", "A value starts with a character that YAML keeps for itself.",
		"In YAML `*` starts an alias, `>` a block of text, and `@` is reserved. Put such a value in quotes:\n\n"+
			"```yaml\nname: \"*gemm*\"\nduration: \">1ms\"\nfrom: \"@2s\"\n```")
	duplicateKey = codes.Add(diagnostics.Error, "spec.duplicate-key", "A mapping has the same key twice.",
		"Only the first is read. Remove one, or give two queries different names. "+
			"Several conditions go in one list: `where: [count > 10, total > 1ms]`.")
	unknownField = codes.Add(diagnostics.Error, "spec.unknown-field", "A key is not one that this place takes.",
		"A query's keys are its verb's flags, spelled as on the command line without the dashes: `group-by`, `all-ranks`. "+
			"`defaults` takes any key of any verb. Completion lists the keys of the verb at hand.")
	invalidValue = codes.Add(diagnostics.Error, "spec.invalid-value", "A value is missing, or is not of the type that its key takes.",
		"Hover over the key to see what it takes. Numbers and booleans may be quoted or not, "+
			"and a list is a YAML list or text with commas.")
	unknownVerb = codes.Add(diagnostics.Error, "spec.unknown-verb", "A query has no verb, or one that its trace's source lacks.",
		"Each query starts with `verb`, such as `verb: stats`. Which verbs there are depends on the source that reads the trace; "+
			"the message lists them.")
	unknownTrace = codes.Add(diagnostics.Error, "spec.unknown-trace", "A query does not name one of the spec's traces.",
		"`trace` and `baseline` take a name from `traces`, not a path. With one trace, `trace` may be left out; "+
			"with several, give it in the query or in `defaults`:\n\n"+
			"```yaml\ntraces:\n  before: runs/before\n  after: runs/after\ndefaults: {trace: after}\n```")
	emptySpec = codes.Add(diagnostics.Error, "spec.empty", "The spec has no traces and no queries.",
		"A check of it would pass whatever happened, so it fails instead. `veloq-lsp init TRACE` writes a spec with the questions that suit a trace.")
	tooLarge = codes.Add(diagnostics.Error, "spec.too-large", "The spec is past a limit of size, nesting, aliases, traces or queries.",
		"The message names the limit. Split the spec into several files.")
)

var syntaxCodes = map[syntax.ErrorKind]diagnostics.Code{
	syntax.Malformed:    badSyntax,
	syntax.TooLarge:     tooLarge,
	syntax.DuplicateKey: duplicateKey,
	syntax.NeedsQuotes:  needsQuotes,
}
