package lsptest

// A Position counts lines and UTF-16 code units from 0.
type Position struct {
	Line      int `json:"line"`
	Character int `json:"character"`
}

// A Range is half open.
type Range struct {
	Start Position `json:"start"`
	End   Position `json:"end"`
}

// A Location is a range of a file.
type Location struct {
	URI   string
	Range Range
}

// A Diagnostic is one as published.
type Diagnostic struct {
	Range              Range
	Severity           int
	Code               string
	Message            string
	RelatedInformation []struct {
		Location Location
		Message  string
	}
}

// published holds the parameters of either notification about a document.
type published struct {
	URI         string
	Version     int
	Diagnostics []Diagnostic
	Done        bool
}

// Markup is the text of a hover or a tooltip.
type Markup struct{ Kind, Value string }

// A Hint is an inlay hint.
type Hint struct {
	Position Position
	Label    string
	Tooltip  Markup
}

// A TextEdit replaces a range.
type TextEdit struct {
	Range   Range
	NewText string
}

// A WorkspaceEdit has one of its two forms.
type WorkspaceEdit struct {
	Changes         map[string][]TextEdit
	DocumentChanges []struct {
		TextDocument struct {
			URI     string
			Version int
		}
		Edits []TextEdit
	}
}

// An Action is a code action.
type Action struct {
	Title, Kind string
	IsPreferred bool
	Diagnostics []Diagnostic
	Edit        WorkspaceEdit
}

// A Completion is an item of a completion list.
type Completion struct {
	Label, SortText string
	TextEdit        TextEdit
}
