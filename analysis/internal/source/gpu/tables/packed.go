package tables

import (
	"strconv"

	"veloq-lsp/analysis/internal/relation"
)

// Packed is an integer that may be absent, in a form that a plain column can hold.
// The zero value is absent. A negative integer stands for itself, and any other is moved up by one.
type Packed int64

// Pack returns an integer that is present.
func Pack(value int64) Packed {
	if value >= 0 && value+1 > 0 {
		return Packed(value + 1)
	}
	return Packed(value)
}

// PackIf returns an integer that is present only if ok is true.
func PackIf(value int64, ok bool) Packed {
	if !ok {
		return 0
	}
	return Pack(value)
}

// Present reports whether there is an integer.
func (p Packed) Present() bool { return p != 0 }

// Value returns the integer, or 0 if it is absent.
func (p Packed) Value() int64 {
	if p > 0 {
		return int64(p) - 1
	}
	return int64(p)
}

// Cell returns the integer as a table's cell, which is nil if it is absent.
func (p Packed) Cell() any {
	if !p.Present() {
		return nil
	}
	return p.Value()
}

// String returns the integer's digits, or "none".
func (p Packed) String() string {
	if !p.Present() {
		return "none"
	}
	return strconv.FormatInt(p.Value(), 10)
}

// Unpacked returns the SQL for the value of a packed column, which is NULL where it is absent.
func Unpacked(column string) relation.SQL {
	c := relation.Q(column)
	return relation.Q("CASE WHEN ? > 0 THEN ? - 1 WHEN ? < 0 THEN ? END", c, c, c, c)
}
