package source

import "veloq-lsp/diagnostics"

// A SharedCode is a code that the query engine raises under the name of each source.
type SharedCode diagnostics.Code

// Of returns the code as one source has it.
func (c SharedCode) Of(from Source) diagnostics.Code {
	c.Name = from.Name() + "." + c.Name
	return diagnostics.Code(c)
}

// SharedCodes collects the shared codes of one package.
type SharedCodes []SharedCode

// Add records a code and returns it.
func (codes *SharedCodes) Add(severity diagnostics.Severity, name, summary, page string) SharedCode {
	code := SharedCode{Name: name, Severity: severity, Summary: summary, Page: page}
	*codes = append(*codes, code)
	return code
}
