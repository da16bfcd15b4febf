// Package explain collects the pages that the command explain and the reference of codes show.
package explain

import "veloq-lsp/diagnostics"

// A Catalog collects the codes of one package, so that each is declared once and none lacks a page.
type Catalog []diagnostics.Code

// Add records a code and returns it.
func (c *Catalog) Add(severity diagnostics.Severity, name, summary, page string) diagnostics.Code {
	code := diagnostics.Code{Name: name, Severity: severity, Summary: summary, Page: page}
	*c = append(*c, code)
	return code
}
