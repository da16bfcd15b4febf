package trace

import (
	"cmp"
	"math"
	"reflect"
	"slices"

	"veloq-lsp/analysis/internal/relation"
	"veloq-lsp/analysis/internal/source/gpu/interval"
	"veloq-lsp/analysis/internal/source/gpu/tables"
)

// A Filter chooses events. Its zero value takes all that are the program's time.
// An analysis applies those of its fields that make sense for its rows, and says which.
type Filter struct {
	Types     TypeSet            // Empty for AllTypes.
	Name      func(string) bool  // Nil for every name.
	Under     *string            // A glob on the name of any enclosing event.
	Durations *interval.Interval // Both ends are included.
	Window    *interval.Interval // Events must overlap it.
	OnlyComm  bool
	Only      Conditions // On any axis. Those on rank, step and run also choose the steps that a figure is divided by.

	Rank, Device, Stream, Step tables.Packed // Each is absent unless it filters.
	// Files, if set, are the only ones to take.
	Files []*File

	// InSteps leaves out the work that has no step, as a figure that is divided by the steps must.
	// Trace.InWholeSteps sets it, and the steps to leave out as well.
	InSteps    bool
	emptySteps []Step
}

// EventTypes returns the types that the filter takes.
func (f Filter) EventTypes() TypeSet { return cmp.Or(f.Types, AllTypes) }

// OnlyTypesAndNames reports whether the filter looks at nothing but an event's type and name.
func (f Filter) OnlyTypesAndNames() bool {
	f.Types, f.Name = 0, nil
	return reflect.ValueOf(f).IsZero()
}

// AdmitsName reports whether a name passes the filter.
func (f Filter) AdmitsName(name string) bool { return f.Name == nil || f.Name(name) }

// AdmitsRank reports whether a rank passes the filter.
func (f Filter) AdmitsRank(rank tables.Packed) bool {
	return (!f.Rank.Present() || rank == f.Rank) && f.Only.admitPacked("rank", rank)
}

// AdmitsStep reports whether work with this step passes the filter. StepSQL is the same rule for a table.
func (f Filter) AdmitsStep(step tables.Packed) bool {
	if !f.Only.admitPacked("step", step) {
		return false
	}
	if f.Step.Present() {
		return step == f.Step
	}
	return step.Present() || !f.InSteps
}

// AdmitsDevice reports whether a device passes the filters on rank and device.
func (f Filter) AdmitsDevice(device tables.Device) bool {
	return f.AdmitsRank(device.Rank) && (!f.Device.Present() || device.ID == f.Device)
}

// The conditions below are empty where the filter takes everything, so they are to be joined with relation.And.

func equalSQL(column string, value tables.Packed) relation.SQL {
	if !value.Present() {
		return relation.SQL{}
	}
	return relation.Q("? = ?", relation.Ident(column), value)
}

// StepSQL is the condition on the columns file and step.
func (f Filter) StepSQL() relation.SQL {
	if f.InSteps && !f.Step.Present() {
		return relation.And(relation.Q("step != 0"), f.outsideEmptySteps())
	}
	return equalSQL("step", f.Step)
}

// ScopeSQL is the condition on the columns file, rank, device, stream and step.
func (f Filter) ScopeSQL() relation.SQL {
	return relation.And(equalSQL("rank", f.Rank), equalSQL("device", f.Device), equalSQL("stream", f.Stream), f.StepSQL())
}

// WindowSQL is the condition on the columns start and duration that they overlap the window.
func (f Filter) WindowSQL() relation.SQL {
	if f.Window == nil {
		return relation.SQL{}
	}
	return relation.Q("start < ? AND start + duration > ?", f.Window.End, f.Window.Start)
}

// DurationSQL is the condition on the column duration.
func (f Filter) DurationSQL() relation.SQL {
	if f.Durations == nil {
		return relation.SQL{}
	}
	if f.Durations.End == math.MaxInt64 {
		return relation.Q("duration >= ?", max(f.Durations.Start, 0))
	}
	return relation.Q("duration BETWEEN ? AND ?", max(f.Durations.Start, -1), f.Durations.End)
}

// ClippedSQL is the expression for an event's time within the window.
func (f Filter) ClippedSQL() relation.SQL {
	if f.Window == nil {
		return relation.Q("duration")
	}
	return relation.Q("CASE WHEN ? THEN least(start + duration, ?) - greatest(start, ?) ELSE 0 END", f.WindowSQL(), f.Window.End, f.Window.Start)
}

// NameSQL is the condition on the column name, for events of the filter's types.
func (t *Trace) NameSQL(f Filter) relation.SQL {
	if f.Name == nil {
		return relation.SQL{}
	}
	types := t.storedTypes(f) | TypesOf(tables.Step)
	return relation.In("name", t.Names.IDs(func(n *Name) bool { return n.Types&types != 0 && f.Name(n.Text) }))
}

// storedTypes returns the types that the filter's events can have in the tables. The user's steps turn
// the events that they name into steps, and the profiler's steps into annotations.
func (t *Trace) storedTypes(f Filter) TypeSet {
	types := f.EventTypes().Possible()
	if t.HasCustomSteps() && types&TypesOf(tables.Step, tables.Annotation) != 0 {
		return types | EnclosingTypes
	}
	return types
}

// FilesOf returns the files that can hold the filter's rank. Choosing them here spares DuckDB a thousand footers.
func (t *Trace) FilesOf(f Filter) []*File {
	if !f.Rank.Present() && f.Files == nil && len(f.Only) == 0 {
		return t.Files
	}
	return slices.DeleteFunc(slices.Clone(t.Files), func(file *File) bool { return !f.admitsFile(file) })
}

func (f Filter) admitsFile(file *File) bool {
	return (!f.Rank.Present() || slices.Contains(file.Ranks, f.Rank.Value())) && (f.Files == nil || slices.Contains(f.Files, file)) &&
		f.Only.Admit("run", file.Run.Name)
}

// Select returns the FROM and WHERE clauses of the events that pass the whole filter, under the alias e.
// Joins go between the two, and must not bring columns named like an event's.
func (t *Trace) Select(f Filter, joins ...relation.SQL) (relation.SQL, error) {
	types := (f.EventTypes() &^ AnyComm).Test("type")
	if f.Types&AnyComm != 0 {
		types = relation.Q("? OR ? AND ?", types, AllTypes.Test("type"), t.IsComm())
	}
	conditions := []relation.SQL{types, t.NameSQL(f), f.ScopeSQL(), f.WindowSQL(), f.DurationSQL()}
	if f.OnlyComm {
		conditions = append(conditions, t.IsComm())
	}
	if f.Under != nil {
		under, err := t.under(*f.Under)
		if err != nil {
			return relation.SQL{}, err
		}
		conditions = append(conditions, under)
	}
	only, err := t.OnlySQL(f.Only)
	stored := t.Scan(t.FilesOf(f), tables.EventsFile)
	if t.HasCustomSteps() { // DuckDB cannot move the test of the type ahead of the join that changes it.
		stored = relation.Q("(SELECT * FROM ? WHERE ?)", stored, t.storedTypes(f).Test("type"))
	}
	return relation.Q("FROM ? e ? WHERE ?", t.eventsOf(stored), relation.Join(" ", joins...), relation.And(append(conditions, only)...)), err
}
