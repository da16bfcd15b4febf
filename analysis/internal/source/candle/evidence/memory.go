package evidence

import (
	"cmp"
	"math"
	"slices"
)

// Memory has two planes, of which neither follows from the other. One that was not recorded is nil.
type Memory struct {
	Logical  *Logical  `json:"logical,omitzero"`
	Physical *Physical `json:"physical,omitzero"`
}

// Logical is what the allocations and frees of storages add up to.
type Logical struct {
	Totals
	Peak      *Peak           `json:"peak,omitzero"` // Nil without an allocation.
	Timeline  []Point         `json:"timeline"`
	Lifetimes []Lifetime      `json:"lifetimes"` // By start, device and storage.
	ByDevice  []LogicalDevice `json:"by_device"`
}

// Totals count storages. An alias is no allocation.
type Totals struct {
	Allocations uint64 `json:"storage_allocation_count"`
	Frees       uint64 `json:"matched_storage_free_count"`
	Bytes       uint64 `json:"total_allocated_bytes"`
}

// LogicalDevice is one device's part of Logical.
type LogicalDevice struct {
	Device string `json:"device"`
	Totals
	Peak     *uint64 `json:"peak_live_bytes,omitzero"`
	PeakTime *uint64 `json:"peak_timestamp_ns,omitzero"`
}

// A Point is what is live after all the events of one instant.
type Point struct {
	Time       uint64            `json:"timestamp_ns"`
	Live       uint64            `json:"live_bytes"`
	ByDevice   map[string]uint64 `json:"live_bytes_by_device"`
	ByCategory map[string]uint64 `json:"live_bytes_by_category"`
}

// A Peak is the first highest point, with the storages as they were then.
type Peak struct {
	Point
	Storages []Lifetime `json:"live_allocations"`
}

// A Lifetime is a storage from its first allocation, which describes it, to its free.
type Lifetime struct {
	Device   string   `json:"device"`
	Storage  string   `json:"storage_id"`
	Tensors  []string `json:"tensor_ids"`
	Span     string   `json:"allocation_span_id"`
	OpName   *string  `json:"op_name"`
	Bytes    uint64   `json:"bytes"`
	Shape    []uint64 `json:"shape"`
	DType    string   `json:"dtype"`
	Category Category `json:"category"`
	Start    uint64   `json:"start_timestamp_ns"`
	End      *uint64  `json:"end_timestamp_ns,omitzero"` // Nil if it was never freed.
}

func (l *Lifetime) interval() interval {
	if l.End == nil {
		return interval{l.Start, math.MaxUint64}
	}
	return interval{l.Start, *l.End}
}

const free = "free"

type storageKey struct{ device, id string }

// A storage is a lifetime in the making.
type storage struct {
	first, last *memoryEvent   // The last is nil while it is live.
	uses        []*memoryEvent // All the events that name it.
}

// at returns the lifetime as it was known at an instant.
func (s *storage) at(time uint64) Lifetime {
	m := s.first
	lifetime := Lifetime{
		Device: m.Device, Storage: m.Storage, Span: m.Span, OpName: m.OpName,
		Bytes: m.Bytes, Shape: m.Shape, DType: m.DType, Category: m.Category, Start: m.Time,
	}
	for _, use := range s.uses {
		if use.Time <= time {
			lifetime.Tensors = append(lifetime.Tensors, use.Tensor)
		}
	}
	slices.Sort(lifetime.Tensors)
	lifetime.Tensors = slices.Compact(lifetime.Tensors)
	if s.last != nil && s.last.Time <= time {
		lifetime.End = new(s.last.Time)
	}
	return lifetime
}

// A ledger follows the storages through the memory events.
type ledger struct {
	Logical
	all        []*storage
	live       map[storageKey]*storage
	devices    map[string]*LogicalDevice
	total      level
	byDevice   levels
	byCategory levels
}

// levels has the live bytes of each group that has a live storage.
type levels map[string]*level

func (l levels) lower(group string, n uint64) {
	if l[group].lower(n); l[group].terms == 0 {
		delete(l, group)
	}
}

func (l levels) values() map[string]uint64 {
	values := make(map[string]uint64, len(l))
	for group, level := range l {
		values[group] = level.value()
	}
	return values
}

// replayLogical takes the events in order of time. It returns nil if there are none.
func replayLogical(events []memoryEvent) *Logical {
	if len(events) == 0 {
		return nil
	}
	l := &ledger{live: map[storageKey]*storage{}, devices: map[string]*LogicalDevice{}, byDevice: levels{}, byCategory: levels{}}
	for i := range events {
		l.apply(&events[i])
		if i+1 == len(events) || events[i+1].Time != events[i].Time {
			l.mark(events[i].Time)
		}
	}

	slices.SortStableFunc(l.all, func(a, b *storage) int {
		x, y := a.first, b.first
		return cmp.Or(cmp.Compare(x.Time, y.Time), cmp.Compare(x.Device, y.Device), cmp.Compare(x.Storage, y.Storage))
	})
	l.Lifetimes = make([]Lifetime, len(l.all))
	for i, s := range l.all {
		l.Lifetimes[i] = s.at(math.MaxUint64)
		if peak := l.Peak; s.first.Time <= peak.Time && (s.last == nil || s.last.Time > peak.Time) {
			peak.Storages = append(peak.Storages, s.at(peak.Time))
		}
	}
	for _, name := range sortedKeys(l.devices) {
		l.ByDevice = append(l.ByDevice, *l.devices[name])
	}
	return new(l.Logical) // A copy, so that the events are not kept alive.
}

func (l *ledger) apply(m *memoryEvent) {
	device := entry(l.devices, m.Device)
	device.Device = m.Device
	key := storageKey{m.Device, m.Storage}
	s := l.live[key]
	switch {
	case m.Action == free && s == nil:
		return
	case m.Action == free:
		s.last = m
		delete(l.live, key)
		l.Frees++
		device.Frees++
		l.total.lower(s.first.Bytes)
		l.byDevice.lower(m.Device, s.first.Bytes)
		l.byCategory.lower(string(s.first.Category), s.first.Bytes)
	case s == nil:
		s = &storage{first: m}
		l.all, l.live[key] = append(l.all, s), s
		for _, totals := range []*Totals{&l.Totals, &device.Totals} {
			totals.Allocations++
			totals.Bytes = add(totals.Bytes, m.Bytes)
		}
		l.total.raise(m.Bytes)
		entry(l.byDevice, m.Device).raise(m.Bytes)
		entry(l.byCategory, string(m.Category)).raise(m.Bytes)
	}
	s.uses = append(s.uses, m)
}

// mark ends an instant.
func (l *ledger) mark(time uint64) {
	point := Point{Time: time, Live: l.total.value(), ByDevice: l.byDevice.values(), ByCategory: l.byCategory.values()}
	l.Timeline = append(l.Timeline, point)
	if l.Allocations > 0 && (l.Peak == nil || point.Live > l.Peak.Live) {
		l.Peak = &Peak{Point: point}
	}
	for name, device := range l.devices {
		if live := point.ByDevice[name]; device.Allocations > 0 && (device.Peak == nil || live > *device.Peak) {
			device.Peak, device.PeakTime = new(live), new(time)
		}
	}
}
