package verbs

// A scopeEcho repeats the scope flags in an answer.
type scopeEcho struct {
	Rank           any      `json:"rank,omitempty"`
	Step           any      `json:"step,omitempty"`
	AggregatedOver []string `json:"aggregated_over,omitempty"`
}

// An auxiliary is what an answer says beside its rows. Each verb fills in the fields that it has.
type auxiliary struct {
	Scope         scopeEcho `json:"scope"`
	Aggregate     *bool     `json:"aggregate,omitempty"`
	GroupBy       any       `json:"group_by,omitempty"`
	Interval      int64     `json:"interval_ns,omitempty"`
	Window        []int64   `json:"time_window_ns,omitempty"`
	CrossRankSkew *bool     `json:"cross_rank_skew,omitempty"`
}

func (q *boundQuery) auxiliary() auxiliary {
	echo := auxiliary{Scope: scopeEcho{Rank: q.args["rank"], Step: q.args["step"]}, Window: q.windowEcho()}
	if q.args.Bool("all-ranks") {
		echo.Scope.AggregatedOver = []string{"rank"}
	}
	return echo
}
