package evidence

import (
	"cmp"
	"slices"
)

// Physical is what the samples of the devices' memory say.
type Physical struct {
	Timeline []Sample         `json:"timeline"`
	ByDevice []PhysicalDevice `json:"by_device"`
}

// PhysicalDevice has the extremes of one device's samples, each with the first time that it was seen.
type PhysicalDevice struct {
	Device           string  `json:"device"`
	Samples          uint64  `json:"sample_count"`
	UsedSamples      uint64  `json:"used_sample_count"`
	FreeSamples      uint64  `json:"free_sample_count"`
	ReservedSamples  uint64  `json:"reserved_sample_count"`
	CapacitySamples  uint64  `json:"capacity_sample_count"`
	PeakUsed         *uint64 `json:"peak_used_bytes,omitzero"`
	PeakUsedTime     *uint64 `json:"peak_used_timestamp_ns,omitzero"`
	PeakReserved     *uint64 `json:"peak_reserved_bytes,omitzero"`
	PeakReservedTime *uint64 `json:"peak_reserved_timestamp_ns,omitzero"`
	MinFree          *uint64 `json:"minimum_free_bytes,omitzero"`
	MinFreeTime      *uint64 `json:"minimum_free_timestamp_ns,omitzero"`
	Capacity         *uint64 `json:"maximum_observed_capacity_bytes,omitzero"`
}

// summarizePhysical returns nil without samples.
func summarizePhysical(samples []Sample) *Physical {
	if len(samples) == 0 {
		return nil
	}
	physical := &Physical{Timeline: slices.SortedStableFunc(slices.Values(samples), func(a, b Sample) int {
		return cmp.Or(cmp.Compare(a.Time, b.Time), cmp.Compare(a.Device, b.Device))
	})}
	const highest, lowest = 1, -1
	// beats counts a reading, if there is one, and reports whether it is a new extreme.
	beats := func(reading, extreme *uint64, direction int, count *uint64) bool {
		if reading == nil {
			return false
		}
		*count++
		return extreme == nil || cmp.Compare(*reading, *extreme) == direction
	}
	devices := map[string]*PhysicalDevice{}
	for s := range pointers(physical.Timeline) {
		d := entry(devices, s.Device)
		d.Device = s.Device
		d.Samples++
		if beats(s.Used, d.PeakUsed, highest, &d.UsedSamples) {
			d.PeakUsed, d.PeakUsedTime = s.Used, &s.Time
		}
		if beats(s.Reserved, d.PeakReserved, highest, &d.ReservedSamples) {
			d.PeakReserved, d.PeakReservedTime = s.Reserved, &s.Time
		}
		if beats(s.Free, d.MinFree, lowest, &d.FreeSamples) {
			d.MinFree, d.MinFreeTime = s.Free, &s.Time
		}
		if beats(s.Capacity, d.Capacity, highest, &d.CapacitySamples) {
			d.Capacity = s.Capacity
		}
	}
	for _, name := range sortedKeys(devices) {
		physical.ByDevice = append(physical.ByDevice, *devices[name])
	}
	return physical
}
