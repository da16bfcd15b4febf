package result

import "veloq-lsp/diagnostics"

// A Hint is text that an editor shows inside a line.
type Hint struct {
	Offset  int
	Label   string // Plain text of at most 43 characters, where VS Code cuts it.
	Tooltip string // Markdown; may be empty.
}

// A Hover explains a span.
type Hover struct {
	Span     diagnostics.Span
	Markdown string
}

// A Completion is one thing that may be typed at a cursor. Lists of them are in the order to show.
type Completion struct {
	Label  string
	Detail string // Shown beside the label.
	Doc    string // Markdown.
	Key    bool   // A key rather than a value.
	Edit   diagnostics.Edit
}

// A Symbol is an entry of a document's outline.
type Symbol struct {
	Name, Detail   string
	Span, NameSpan diagnostics.Span
	Children       []Symbol
}

// A Location is a span of a file.
type Location struct {
	Path string
	Span diagnostics.Span
}

// A Link is text that names a file.
type Link struct {
	Span diagnostics.Span
	Path string
}
