package verbs

import (
	"strconv"

	"veloq-lsp/analysis/internal/schema"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/internal/source/gpu/tables"
	"veloq-lsp/analysis/internal/source/gpu/trace"
	"veloq-lsp/analysis/result"
)

// drillStats narrows to a row's own events: a name to the longest of them, and anything else to their names.
// A step is one event, so it leads to the work in it instead.
func drillStats(q *boundQuery, table *result.Table, row int) (source.Starter, bool) {
	closer := source.Starter{Name: "by-name", Verb: "stats", Args: q.carriedFilters()}
	args := closer.Args
	for _, a := range q.groupedAxes() {
		value := text(table.Cell(row, "axes."+a.Name))
		narrow(q, args, a.Name, value)
		closer.Name = slug(value)
		if _, err := strconv.Atoi(value); err == nil || value == "none" {
			closer.Name = slug(a.Name + " " + value)
		}
	}
	if q.groupsBy("name") {
		closer.Verb, args["sort"], args["limit"] = "search", []string{"duration:desc"}, int64(10)
	} else if q.filter.Types == trace.TypesOf(tables.Step) && args.Has("step") {
		closer.Args = q.carried("all-ranks")
		for _, key := range []string{"rank", "step"} {
			if args.Has(key) {
				closer.Args[key] = args[key]
			}
		}
		if args.Has("rank") {
			delete(closer.Args, "all-ranks")
		}
		q.showWork(closer.Args)
	}
	return closer, true
}

// narrow adds to a closer look the filter for one value of an axis. It uses the axis's own key where it has one.
func narrow(q *boundQuery, args schema.Args, axis, value string) {
	number, err := strconv.ParseInt(value, 10, 64)
	// An id can only be a key if its parents are. The axes of the query may come in any order.
	hasParents := true
	for _, parent := range lineage(q.trace, axis) {
		hasParents = hasParents && args.Has(parent)
	}
	switch {
	case axis == "name":
		delete(args, "name-regex")
		args["name"] = exactGlob(value)
	case axis == "type" && q.filter.Types&trace.AnyComm == 0 && value != "comm":
		args["type"] = []string{value}
	case axis == "rank" && err == nil:
		delete(args, "all-ranks")
		args["rank"] = number
	case (axis == "step" || axis == "device" || axis == "stream") && err == nil && hasParents:
		args[axis] = number
	default:
		narrowOnly(args, axis, value)
	}
}

// showWork makes a closer look at a stretch of time list what did the work in it, and not the steps and annotations around it.
func (q *boundQuery) showWork(args schema.Args) {
	args["type"], args["sort"] = []string{"cpu-op"}, []string{"self:desc"}
	if q.trace.Has(trace.DeviceWork) {
		args["type"] = []string{"kernel", "memcpy", "memset", "cpu-op", "runtime"}
	}
}
