package plan

import (
	"veloq-lsp/analysis/internal/plan/resolve"
)

func (r *reader) policy(s site, device *resolve.Device) resolve.Policy {
	memory, admission, reusable := s.get("memory"), s.get("admission"), s.get("reusable_execution")
	p := resolve.Policy{
		Origin:      s.origin(),
		ID:          optional(s.get("policy_id"), defaultPolicy.ID, r.id),
		Version:     optional(s.get("version"), resolve.FirstVersion, r.version),
		Scheduling:  word(r, s.get("scheduling"), defaultPolicy.Scheduling),
		Attention:   word(r, s.get("attention_execution"), defaultPolicy.Attention),
		Determinism: word(r, s.get("execution_determinism"), resolve.Bitwise),
		FitPolicy:   word(r, admission.get("sequence_fit_policy"), defaultPolicy.FitPolicy),
		AllowDefer:  optional(admission.get("allow_defer"), defaultPolicy.AllowDefer, r.flag),
	}
	optional(s.get("fingerprint"), "", r.fingerprint)
	p.LimitsBroken = r.part(reusable, func() {
		r.expectKeys(memory)
		p.CapacityBytes = optional(memory.get("capacity_bytes"), device.MemoryBytes, r.unsigned)
		p.ReserveBytes = optional(memory.get("reserve_bytes"), 0, r.unsigned)
		p.Sequences, p.Tokens = r.unsigned32(memory.get("maximum_active_sequences")), r.unsigned(admission.get("maximum_scheduled_tokens"))
		p.QueueDepth = optional(admission.get("maximum_queue_depth"), defaultPolicy.QueueDepth, r.unsigned32)
		p.CancellationInterval = optional(admission.get("cancellation_check_interval_steps"), defaultPolicy.CancellationInterval, r.unsigned32)
		p.Lanes = optional(reusable.get("maximum_reusable_lanes"), 1, r.unsigned32)
		p.Buckets = each(r, reusable.get("buckets"), r.reusableBucket)
	})
	order := memory.get("dynamic_storage_profile_order")
	p.OrderBroken = r.part(order, func() {
		p.ProfileOrder = optional(order, device.Profiles, func(s site) []resolve.Profile { return each(r, s, r.profile) })
	})
	return p
}

func (r *reader) reusableBucket(s site) resolve.ReusableBucket {
	capacity := s.get("capacity")
	return resolve.ReusableBucket{
		ID: optional(s.get("bucket_id"), "", r.id), ClassID: optional(s.get("class_id"), "", r.id),
		Shape: resolve.Shape{
			Sequences: r.unsigned(capacity.get("maximum_sequences")),
			Tokens:    r.unsigned(capacity.get("maximum_tokens")),
			Pages:     r.unsigned(capacity.get("maximum_pages")),
		},
	}
}
