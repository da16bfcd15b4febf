package ingest

import (
	"context"
)

// derive finds the relations. Each pass needs those before it.
func (r *recording) derive(ctx context.Context) error {
	var forward map[eventIndex]eventIndex
	eachTrack := func(pass func(*track)) func() {
		return func() {
			for _, t := range r.tracks {
				pass(t)
			}
		}
	}
	for _, pass := range []func(){
		r.sortTracks,
		eachTrack(r.nest),
		eachTrack(r.derivePaths),
		func() { forward = r.bindFlows() },
		func() {
			if len(r.callStacks) > 0 || r.hasFrames() {
				r.matchSequences(forward)
				r.stacks = make([]stacks, r.events.count)
				eachTrack(func(t *track) { r.deriveStacks(t, forward) })()
			}
		},
		r.linkWork,
		r.classify,
		r.findCollectives,
		r.deriveGPURanges,
		r.anchorUnlaunchedWork,
		r.findSteps,
		r.sumSteps,
		r.markEmptySteps,
		r.dropIndexes,
		r.describePaths,
	} {
		if err := ctx.Err(); err != nil {
			return err
		}
		pass()
		if err := r.checkMemory(); err != nil {
			return err
		}
		r.forceGC()
	}
	return nil
}

// dropIndexes lets go of what only the passes before it look things up in.
func (r *recording) dropIndexes() {
	r.nodes.byKey = nil
	for _, t := range r.tracks {
		t.frames, t.flat = nil, nil
	}
}

func (r *recording) hasFrames() bool {
	for _, t := range r.tracks {
		if len(t.frames) > 0 {
			return true
		}
	}
	return false
}
