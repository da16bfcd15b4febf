package lowering

import (
	"cmp"
	"slices"
	"strings"

	"veloq-lsp/diagnostics"
)

// fanOut is the number of operators from which one source call is worth a look.
const fanOut = 8

// damage returns the signs that a file is not as ExecuTorch wrote it, and what is odd in its operators.
func (f *file) damage() []diagnostics.Diagnostic {
	return slices.Concat(f.faults, f.checkOrder(), f.checkModes(), f.checkOperators())
}

// anchor returns the place for a diagnostic on a record as a whole.
func (r *record) anchor() diagnostics.Span {
	return cmp.Or(r.id.at, diagnostics.Span{Start: r.at.Start, End: r.at.Start + 1})
}

// checkOrder reports where ids part from positions, and not again while they stay the same distance apart.
func (f *file) checkOrder() (found []diagnostics.Diagnostic) {
	var distance int64
	for _, r := range f.records {
		if !f.listed || !known(r.id.at) {
			continue
		}
		if d := r.id.v - int64(r.position); d != distance {
			if distance = d; d != 0 {
				found = append(found, eventIDOrder.At(r.id.at, "event_id is %d, but this is item %d of the array", r.id.v, r.position).
					WithHint("the file was cut, merged or edited"))
			}
		}
	}
	return found
}

// checkModes reports the first record of the rarer mode.
func (f *file) checkModes() []diagnostics.Diagnostic {
	var with, without []*record
	for _, r := range f.records {
		if r.tosa != nil {
			with = append(with, r)
		} else {
			without = append(without, r)
		}
	}
	if len(with) == 0 || len(without) == 0 {
		return nil
	}
	rarer := without
	if len(with) < len(without) {
		rarer = with
	}
	return []diagnostics.Diagnostic{mixedModes.At(rarer[0].anchor(), "only %d of %d records have tosa_info", len(with), len(f.records))}
}

func (f *file) checkOperators() (found []diagnostics.Diagnostic) {
	outputs := map[string]diagnostics.Span{}
	firstWithID := map[int64]*tosa{}
	for _, r := range f.records {
		t := r.tosa
		if t == nil {
			continue
		}
		if first, again := outputs[t.output.v]; again && known(t.output.at) {
			found = append(found, duplicateOutput.At(t.output.at, "two operators write %.80q", t.output.v).
				WithRelated(diagnostics.Related{Span: first, Message: "the first one"}))
		} else if known(t.output.at) {
			outputs[t.output.v] = t.output.at
		}
		if !known(t.id.at) {
			continue
		}
		standard := operatorName(t.id.v)
		if standard == "" {
			found = append(found, unknownOperator.At(t.id.at, "no operator of TOSA 1.0 or the draft of 1.1 has the id %d", t.id.v))
		}
		switch first := firstWithID[t.id.v]; {
		case !known(t.name.at):
		case standard != "" && t.id.v <= lastStableID:
			if t.plainName() != standard {
				found = append(found, operatorMismatch.At(t.name.at, "the id %d is %s, not %.80q", t.id.v, standard, t.plainName()))
			}
		case first == nil:
			firstWithID[t.id.v] = t
		case first.plainName() != t.plainName():
			found = append(found, operatorMismatch.At(t.name.at, "the id %d is %.80q here, but %.80q earlier", t.id.v, t.plainName(), first.plainName()).
				WithRelated(diagnostics.Related{Span: first.name.at, Message: "its first name"}))
		}
	}
	return found
}

// remarks returns what is worth knowing of a sound file: gaps in its provenance, and costs that the model does not show.
func (f *file) remarks() (found []diagnostics.Diagnostic) {
	calls := map[string][]*record{}
	for _, r := range f.records {
		op := cmp.Or(r.tosaOp(), "operator")
		if known(r.stackKey) && r.stack.user() == nil {
			found = append(found, withPass(noSource.At(r.stackKey, "no frame of this %s is in your code", op), r))
		}
		if len(r.lacking) > 0 {
			keys := make([]string, len(r.lacking))
			for i, key := range r.lacking {
				keys[i] = key.v
			}
			found = append(found, missingProvenance.At(r.lacking[0].at, "this %s has no %s", op, strings.Join(keys, " or ")))
		}
		if r.insertedTranspose() {
			at := r.operator.at
			if r.tosa != nil {
				at = r.tosa.name.at
			}
			found = append(found, withPass(insertedTranspose.At(cmp.Or(at, r.anchor()), "lowering added this TRANSPOSE: no earlier form of its node reorders dimensions"), r))
		}
		if r.call.v != "" {
			calls[r.call.v] = append(calls[r.call.v], r)
		}
	}
	for _, r := range f.records {
		if of := calls[r.call.v]; len(of) >= fanOut && of[0] == r {
			found = append(found, highFanOut.At(r.call.at, "the call %.80s became %d operators: %s", r.call.v, len(of), list(operators(of), 120)))
		}
	}
	return found
}

func withPass(d diagnostics.Diagnostic, r *record) diagnostics.Diagnostic {
	if pass := r.stack.lastPass(); pass != "" && pass != unnamedPass {
		return d.WithHint("it comes from %s", pass)
	}
	return d
}
