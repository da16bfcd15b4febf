package analyze

import (
	"veloq-lsp/analysis/internal/source/gpu/tables"
)

// A Bandwidth is bytes over time. The zero value is not known.
type Bandwidth struct {
	bytes float64
	time  int64
}

// GBps returns the bandwidth in 10⁹ bytes a second, if it is known.
func (b Bandwidth) GBps() (float64, bool) {
	if b.time == 0 {
		return 0, false
	}
	return b.bytes / float64(b.time), true
}

func (b *Bandwidth) add(more Bandwidth) { b.bytes, b.time = b.bytes+more.bytes, b.time+more.time }

// AlgorithmBandwidth returns the collective's size over its time, as nccl-tests defines it.
func (c *Collective) AlgorithmBandwidth() Bandwidth {
	if !c.Size.Present() || c.Time() == 0 {
		return Bandwidth{}
	}
	return Bandwidth{float64(c.Size.Value()), c.Time()}
}

// BusBandwidth returns the rate of the bytes that had to cross a link, which can be held against the link's peak.
// It needs the size of the group.
func (c *Collective) BusBandwidth() Bandwidth {
	ranks, bandwidth := float64(c.GroupSize.Value()), c.AlgorithmBandwidth()
	if ranks == 0 {
		return Bandwidth{}
	}
	switch c.Kind {
	case tables.AllReduce:
		bandwidth.bytes *= 2 * (ranks - 1) / ranks
	case tables.AllGather, tables.ReduceScatter, tables.AllToAll:
		bandwidth.bytes *= (ranks - 1) / ranks
	case tables.Broadcast, tables.Reduce, tables.Send, tables.Receive:
	default:
		return Bandwidth{}
	}
	return bandwidth
}

// A CollectiveSum sums up some collectives. The zero value has none.
type CollectiveSum struct {
	Count, Duration int64
	// Each of these is absent if none of the collectives has it.
	KernelTime, Size tables.Packed
	GroupSize        tables.Packed // Absent unless all have the same.
	// The rates take only the collectives whose own rate is known. Best is the highest algorithm bandwidth of any one:
	// that call waited least for the other ranks.
	Algorithm, Bus, Best Bandwidth
}

// Add adds a collective.
func (s *CollectiveSum) Add(c *Collective) {
	if s.Count == 0 {
		s.GroupSize = c.GroupSize
	} else if s.GroupSize != c.GroupSize {
		s.GroupSize = 0
	}
	s.Count++
	s.Duration += c.Span.Length()
	if c.HasKernels() {
		s.KernelTime = tables.Pack(s.KernelTime.Value() + c.KernelTime)
	}
	if c.Size.Present() {
		s.Size = tables.Pack(s.Size.Value() + c.Size.Value())
	}
	s.Algorithm.add(c.AlgorithmBandwidth())
	s.Bus.add(c.BusBandwidth())
	best, _ := s.Best.GBps()
	if own, known := c.AlgorithmBandwidth().GBps(); known && own >= best {
		s.Best = c.AlgorithmBandwidth()
	}
}
