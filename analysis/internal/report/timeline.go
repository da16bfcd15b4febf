package report

import "encoding/json"

// A Timeline is events on tracks. The page holds it as JSON, which its script draws: web/timeline/data.ts declares
// the same fields. Times are nanoseconds from the start of the window.
type Timeline struct {
	Offset int64    `json:"offset"` // From the start of the trace to that of the window.
	Length int64    `json:"length"`
	Step   *int64   `json:"step,omitempty"` // The step that the window is the span of.
	Tracks []Track  `json:"tracks"`
	Names  []Name   `json:"names"`
	Frames []string `json:"frames"`
	Events Events   `json:"events"`
	Focus  *Focus   `json:"focus,omitempty"` // What to show at first.
}

// A Track is a stream or a thread.
type Track struct {
	Owner string     `json:"owner"` // Its rank, and its device or host.
	Name  string     `json:"name"`
	Rank  any        `json:"rank"`
	Path  [][2]int64 `json:"path,omitempty"` // When the critical path is on it.
}

// A Name is an event's name, and a short form that starts with what tells it from the others.
type Name struct {
	Label string `json:"label"`
	Full  string `json:"full"`
}

// A Category is the colour of an event. The script's list of categories has the same order.
type Category int

// The categories.
const (
	Other Category = iota
	Kernel
	Comm
	Copy
	Annotation
	Operator
	Runtime
	Python
	Allocation
)

// An Event is one event of a timeline, or several merged ones.
type Event struct {
	Track, Name, Frame int // Indexes of the timeline's lists.
	Depth              int64
	Start, Duration    int64
	Count, Busy        int64 // Busy is the sum of the merged events' durations.
	Category           Category
	ID                 string
	Launch             int // The index of the event that launched it, or -1.
	Step               any
	Critical           bool
}

// Events holds a list for each field of Event, which is less than half the JSON of a list of objects.
type Events struct {
	Track    []int      `json:"track"`
	Depth    []int64    `json:"depth"`
	Start    []int64    `json:"start"`
	Duration []int64    `json:"duration"`
	Category []Category `json:"category"`
	Name     []int      `json:"name"`
	Frame    []int      `json:"frame"`
	ID       []string   `json:"id"`
	Step     []any      `json:"step"`

	// These list only the events that they apply to, each by its index.
	Merged   [][3]int64 `json:"merged,omitempty"`   // With its count and its busy time.
	Launched [][2]int   `json:"launched,omitempty"` // With the index of its launch call.
	Critical []int      `json:"critical,omitempty"`
}

// Add takes the events in order of track, depth and start.
func (all *Events) Add(e Event) {
	index := len(all.Start)
	all.Track, all.Depth, all.Start, all.Duration = append(all.Track, e.Track), append(all.Depth, e.Depth), append(all.Start, e.Start), append(all.Duration, e.Duration)
	all.Category, all.Name, all.Frame = append(all.Category, e.Category), append(all.Name, e.Name), append(all.Frame, e.Frame)
	all.ID, all.Step = append(all.ID, e.ID), append(all.Step, e.Step)
	if e.Count > 1 {
		all.Merged = append(all.Merged, [3]int64{int64(index), e.Count, e.Busy})
	}
	if e.Launch >= 0 {
		all.Launched = append(all.Launched, [2]int{index, e.Launch})
	}
	if e.Critical {
		all.Critical = append(all.Critical, index)
	}
}

// A Focus is what a timeline is asked to show.
type Focus struct {
	Range    *[2]int64 `json:"range,omitempty"`
	Event    string    `json:"event,omitempty"` // The id of an event to select.
	Name     string    `json:"name,omitempty"`  // The full name of the events to mark.
	Rank     *int64    `json:"rank,omitempty"`  // Whose tracks to scroll to.
	Critical bool      `json:"critical,omitempty"`
}

// JSON returns the focus as the text of an attribute.
func (f Focus) JSON() (string, error) {
	text, err := json.Marshal(f)
	return string(text), err
}

// A TimelineLink is a row's button that shows it on a timeline. Without a focus, no timeline of the page has the row.
type TimelineLink struct {
	Section int
	Focus   *Focus
}
