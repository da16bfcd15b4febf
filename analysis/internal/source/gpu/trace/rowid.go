package trace

import (
	"slices"
	"strconv"
	"strings"

	"veloq-lsp/analysis/internal/relation"
	"veloq-lsp/analysis/internal/source/gpu/tables"
)

// A row id names an event for users: its type, its index in its file, and the file's suffix, as in kernel:91@r3.

func idPrefix(typ tables.Type) string { return strings.ReplaceAll(typ.String(), "-", "_") + ":" }

// RowID returns the row id of one of the file's events.
func (f *File) RowID(event int64, typ tables.Type) string {
	return idPrefix(typ) + strconv.FormatInt(event, 10) + f.Suffix
}

// RowIDSQL is File.RowID for the columns with these names.
func RowIDSQL(typ, event, suffix string) relation.SQL {
	return relation.Q("? || ? || ?", relation.EnumText(relation.Q(typ), typeTexts(idPrefix)), relation.Q(event), relation.Q(suffix))
}

// ParseRowID returns the file and the index that a row id names. The file is nil if the trace has none such.
// The event there may be of another type, or not exist.
func (t *Trace) ParseRowID(id string) (file *File, event int64) {
	_, rest, _ := strings.Cut(id, ":")
	digits, _, _ := strings.Cut(rest, "@")
	event, err := strconv.ParseInt(digits, 10, 32)
	at := slices.IndexFunc(t.Files, func(f *File) bool { return f.Suffix == rest[len(digits):] })
	if err != nil || at < 0 {
		return nil, 0
	}
	return t.Files[at], event
}
