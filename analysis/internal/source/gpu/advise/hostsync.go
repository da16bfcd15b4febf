package advise

import (
	"fmt"
	"strings"

	"veloq-lsp/analysis/internal/source/gpu/analyze/dependency"
	"veloq-lsp/analysis/internal/source/gpu/tables"
)

var hostSync = &Rule{
	Code: code("host-sync", "Operators make the host wait for the device in the middle of a step.",
		"`item()`, `cpu()`, `nonzero`, boolean indexing and copies without `non_blocking` all wait until the device has finished its queue. "+
			"The device is then idle until the host has launched more. The finding is present if the step would be at least 3% shorter without those waits. "+
			"An explicit `torch.cuda.synchronize()` is taken to be meant, and is not counted.", `
total += loss.detach()  # Was: total += loss.item()
if step % 100 == 0:
    print(total.item())
batch = batch.to("cuda", non_blocking=True)
`),
	Unit: ofSteps, threshold: 3, byGain: true, find: findHostSync,
}

func findHostSync(r *rank) (pattern, error) {
	if !r.hasOperators() {
		return pattern{needs: NeedsOperators}, nil
	}
	var calls []dependency.Event
	steps := r.HostSpan(r.Chosen)
	for _, wait := range r.Waits() {
		byOperator := wait.Reason == dependency.Synchronizing || wait.Reason == dependency.Copying
		if byOperator && r.Span(wait.Call).Overlaps(steps) && r.underOperator(wait.Call) {
			calls = append(calls, wait.Call)
		}
	}
	return pattern{remedy: dependency.Change{Unblocked: calls}, describe: func(f *Finding) error {
		t, err := r.tallyEvents(calls)
		if err != nil {
			return err
		}
		const named = 3
		operators := t.operators()
		f.Place = t.place()
		f.Seen = fmt.Sprintf("The host waits for the device in %s, under %s.",
			r.often(len(calls), "call"), strings.Join(operators[:min(len(operators), named)], ", "))
		f.Assumption = "if those calls did not wait"
		f.Remedy = "Keep values on the device, log every N steps, copy with non_blocking=True, and avoid nonzero and boolean indexing."
		f.Evidence = query("stats", "type", "runtime,driver", "name-regex", "Synchronize|Memcpy", "group-by", "op,name")
		return nil
	}}, nil
}

func (r *rank) underOperator(event dependency.Event) bool {
	for ; event != dependency.None; event = r.Parent(event) {
		if r.Type(event) == tables.Operator {
			return true
		}
	}
	return false
}
