package scan

// A joiner accepts the blocks that were parsed on a right guess, and parses the others again.
type joiner struct {
	visit    func(*Batch) error
	maxValue int
	result   Result

	state           state
	offset          int64  // How far the text has been read.
	pending         []byte // The text from offset on, if it is not a whole block.
	retryAt         int    // Pending is parsed again when it has doubled, so that one huge value costs linear time.
	hasEvents, bare bool
	hasEntries      bool

	parser *parser
	batch  Batch
}

func newJoiner(visit func(*Batch) error, maxValue int) *joiner {
	return &joiner{visit: visit, maxValue: maxValue, result: Result{
		Properties: map[string]any{},
		Phases:     map[string]int64{}, Categories: map[string]int64{}, ArgKeys: map[string]int64{},
	}}
}

func (j *joiner) add(b *block) error {
	batch, text := &b.batch, b.text
	if len(j.pending) > 0 || j.state != guess(b.offset) {
		j.pending = append(j.pending, b.text...)
		if len(j.pending) < j.retryAt && !b.final {
			return nil
		}
		if j.parser == nil {
			j.parser = newParser(0)
		}
		batch, text = &j.batch, j.pending
		j.parser.parse(batch, text, j.offset, j.state, b.final)
	}
	j.pending = append(j.pending[:0], text[batch.end-batch.start:]...)
	j.state, j.offset, j.retryAt = batch.next, batch.end, min(2*len(j.pending), j.maxValue)
	switch {
	case j.state == notJSON:
		return ErrNotJSON
	case len(j.pending) > j.maxValue && j.hasEvents:
		return ErrTooLarge
	case len(j.pending) > j.maxValue:
		return ErrNoEvents
	}
	j.record(batch)
	return j.visit(batch)
}

func (j *joiner) record(batch *Batch) {
	j.bare, j.hasEntries = j.bare || batch.bare, j.hasEntries || len(batch.Entries) > 0
	for _, p := range batch.properties {
		if p.key == eventsKey {
			j.hasEvents = true
		} else if len(j.result.Properties) < maxKeys {
			j.result.Properties[p.key] = p.value
		}
	}
	for kind, tally := range batch.repairs {
		j.result.Repairs[kind].Add(tally)
	}
	for what, totals := range [surveyCount]map[string]int64{j.result.Phases, j.result.Categories, j.result.ArgKeys} {
		for symbol, count := range batch.counts[what] {
			if count > 0 {
				totals[batch.Symbols[symbol]] += int64(count)
			}
		}
	}
}

// finish returns the result. Cut says that the text is known to be incomplete.
func (j *joiner) finish(cut bool) (*Result, error) {
	cut = cut || j.state != afterRoot && (j.state != afterBracket || !j.bare)
	switch {
	case j.state == atStart:
		return nil, ErrEmpty
	case !j.hasEvents && cut:
		return nil, ErrCutShort
	case !j.hasEvents, j.bare && j.holdsOtherData():
		return nil, ErrNoEvents
	case cut:
		j.result.Repairs.note(1<<CutShort, j.offset)
	}
	return &j.result, nil
}

// holdsOtherData reports whether the list has elements and none is like an event, as with a memory timeline or a log of metrics.
func (j *joiner) holdsOtherData() bool {
	for phase := range j.result.Phases {
		if phase != nonObjectLabel && phase != missingLabel {
			return false
		}
	}
	return len(j.result.Phases) > 0 && !j.hasEntries
}
