package analyze

import (
	"fmt"
	"testing"

	"veloq-lsp/analysis/internal/source/gpu/interval"
	"veloq-lsp/analysis/internal/source/gpu/tables"
	"veloq-lsp/analysis/internal/source/gpu/trace"
)

// BenchmarkMatchCollectives matches a job whose hosts of eight ranks have different clocks, and whose collectives alternate
// between those hosts and all ranks. The time for each collective should hardly grow with the ranks.
func BenchmarkMatchCollectives(b *testing.B) {
	const perRank = 100
	for _, ranks := range []int{64, 4096} {
		file := &trace.File{Run: &trace.Run{}}
		world := &CollectiveArgs{Kind: tables.AllReduce, Tie: tables.TiedByLink, GroupRanks: "all"}
		var collectives []*Collective
		for rank := range int64(ranks) {
			host := &CollectiveArgs{Kind: tables.AllGather, Tie: tables.TiedByLink, GroupRanks: fmt.Sprint("host ", rank/8)}
			for i := range int64(perRank) {
				end := (i+1)*1e6 + rank/8*7e6
				collectives = append(collectives, &Collective{
					CollectiveArgs: []*CollectiveArgs{world, host}[i%2], File: file, Rank: tables.Pack(rank), Step: tables.Pack(i / 20),
					exchange: interval.Interval{Start: end - 100_000 - (rank+i)%8*1000, End: end},
				})
			}
		}
		b.Run(fmt.Sprint(ranks, " ranks"), func(b *testing.B) {
			for b.Loop() {
				matchCollectives(collectives)
			}
			if last := collectives[len(collectives)-2]; last.Match == nil || last.Match.size != ranks {
				b.Fatalf("the last all-reduce has the match %+v", last.Match)
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*len(collectives)), "ns/collective")
		})
	}
}
