package ingest

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"veloq-lsp/analysis/internal/human"
)

// The memory that one item of each kind takes while its file is read, written and opened. Those for texts, signatures, paths
// and threads are the growth of the peak resident size on files with several hundred thousand of one kind.
const (
	bytesPerEvent     = 96
	bytesPerFlowPoint = 32
	bytesPerRecord    = 160 // Of an allocation, a synchronisation, a step's or a collective's number, or a listed call stack.
	bytesPerText      = 1200
	copiesOfText      = 6 // In the format's reader, here, in the writer's buffers and in the opened trace.
	bytesPerSignature = 600
	bytesPerPath      = 350
	bytesPerThread    = 1700
)

// maxItems keeps every index within an int32. Formats add far fewer items than the margin between two checks.
const maxItems = math.MaxInt32 - 1<<24

// A MemoryError says that a file cannot be read within the memory limit.
type MemoryError struct {
	Limit int64
	Cause string // What takes the most, such as "900,000 distinct names".
}

func (e MemoryError) Error() string {
	return fmt.Sprintf("reading stopped at %s, since the memory limit leaves %s for this file", e.Cause, human.Bytes(e.Limit))
}

// A memoryUse is one kind of thing that grows with the file.
type memoryUse struct {
	what             string
	count, bytesEach int64
}

func (u memoryUse) bytes() int64 { return u.count * u.bytesEach }

func (r *recording) memoryUses() [8]memoryUse {
	records := r.allocations + len(r.pendingSyncs) + len(r.stepNumbers) + len(r.collectiveNumbers) + len(r.callStacks)
	return [...]memoryUse{
		{"events", int64(r.events.count), bytesPerEvent},
		{"flow points", int64(r.flowPoints.count), bytesPerFlowPoint},
		{"records of memory, steps and waits", int64(records), bytesPerRecord},
		{"distinct names", int64(len(r.texts.list)), bytesPerText},
		{"bytes of names", r.texts.bytes, copiesOfText},
		{"distinct sets of arguments", int64(len(r.signatures.list) + len(r.signatures.inherited)), bytesPerSignature},
		{"call paths", int64(len(r.nodes.list)), bytesPerPath},
		{"threads", int64(len(r.threads)), bytesPerThread},
	}
}

func (r *recording) fits(more int64) bool {
	for _, use := range r.memoryUses() {
		more += use.bytes()
	}
	return r.memoryLimit == 0 || more <= r.memoryLimit
}

// withinLimit reports whether all that the recording holds fits the memory limit.
// A pass that adds paths or texts stops when it does not, and the check after that pass says why.
func (r *recording) withinLimit() bool { return r.fits(0) }

func (r *recording) checkMemory() error {
	if r.withinLimit() && max(r.events.count, r.flowPoints.count) <= maxItems {
		return nil
	}
	uses := r.memoryUses()
	most := slices.MaxFunc(uses[:], func(a, b memoryUse) int { return cmp.Compare(a.bytes(), b.bytes()) })
	return MemoryError{r.memoryLimit, human.Count(most.count) + " " + most.what}
}

// CheckMemory fails once the file outgrows the memory limit. A format calls it every few thousand events.
func (b *Builder) CheckMemory() error {
	if items := int64(b.events.count) + int64(b.flowPoints.count); items > b.lastGC+largeRecording {
		b.forceGC()
		b.lastGC = items
	}
	return b.checkMemory()
}

// CheckRoom fails if the events so far leave no room for so many bytes, which a format wants to hold beside them.
func (b *Builder) CheckRoom(bytes int64) error {
	if !b.fits(bytes) {
		return MemoryError{b.memoryLimit, human.Bytes(bytes) + " of the file's other records"}
	}
	return nil
}

// MaxEventSize returns the most bytes that one event may have in its file.
func (b *Builder) MaxEventSize() int {
	const copiesOfHugeText = 24 // Each buffer that it passes through grows to hold it, and leaves its smaller forms as garbage.
	const least, most = 1 << 20, 256 << 20
	if b.memoryLimit == 0 {
		return most
	}
	return int(min(max(b.memoryLimit/copiesOfHugeText, least), most))
}
