package analyze

import (
	"veloq-lsp/analysis/internal/relation"
	"veloq-lsp/analysis/internal/source/gpu/tables"
	"veloq-lsp/analysis/internal/source/gpu/trace"
)

// hostCalls are the events in which a host is busy. Steps, annotations and Python frames only enclose them, and mostly cover all the time.
var hostCalls = trace.TypesOf(tables.Operator, tables.Comm, tables.Runtime, tables.Driver)

// busyStretches selects the stretches of time in which some event that passes the filter ran: their start, finish and
// kind, which is one of the busy amounts. Those of one kind do not overlap within a host or a device.
func busyStretches(t *trace.Trace, filter trace.Filter) (relation.SQL, error) {
	selection, err := t.Select(filter)
	if err != nil {
		return relation.SQL{}, err
	}
	onHost := filter.EventTypes().Possible() &^ trace.DeviceTypes
	if onHost&hostCalls != 0 {
		onHost &= hostCalls
	}
	host, onDevice := onHost.Test("type"), trace.DeviceTypes.Test("type")
	if hostCalls.Within(filter.EventTypes()) && filter.Name == nil && filter.Under == nil && filter.Durations == nil && !filter.OnlyComm && filter.Only == nil {
		// All calls count, so only those outside any other operator need to be sorted.
		host = relation.Q("? AND path IN (SELECT id FROM ? WHERE op = 0 OR op = outer_op AND type = ?)", host, t.Scan(t.FilesOf(filter), tables.PathsFile), tables.Operator)
	}
	// With a device, its kernels are the communication, and the host's calls only launch them.
	comm := relation.And(t.IsComm(), onDevice)
	if !t.Has(trace.DeviceWork) || filter.EventTypes().Possible()&trace.DeviceTypes == 0 {
		comm = relation.And(t.IsComm(), relation.Q("NOT ?", onDevice))
	}

	// Each event adds the part of it that no earlier one covers. This is interval.Union, done in DuckDB because there can be millions.
	stretches := func(kind int, condition relation.SQL) relation.SQL {
		return relation.Q(`SELECT greatest(start, max(start + duration) OVER (
				PARTITION BY file, rank, CASE WHEN ? THEN device END ORDER BY start, event ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING)) AS start,
			e.start + duration AS finish, ? AS kind ? AND duration > 0 AND ?`, onDevice, kind, selection, condition)
	}
	parts := []relation.SQL{stretches(hostBusyAmount, host)}
	if t.Has(trace.DeviceWork) {
		parts = append(parts, stretches(deviceBusyAmount, onDevice))
	}
	if t.HasComm() {
		parts = append(parts, stretches(commBusyAmount, comm))
	}
	return relation.Join(" UNION ALL ", parts...), nil
}
