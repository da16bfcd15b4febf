package resolve

import "slices"

// maxProfiles lets a profileSet be one word.
const maxProfiles = 64

// A profileSet has a bit for each available profile. Lower bits are better profiles.
type profileSet uint64

// SequencesPlace is where the policy limits the number of sequences.
func (p *Policy) SequencesPlace() Place { return at(p.Origin, "memory", "maximum_active_sequences") }

func (r *resolver) checkPolicy() {
	r.incomplete = r.incomplete || r.Policy.LimitsBroken || r.Policy.OrderBroken
	if !r.Policy.LimitsBroken {
		r.checkCapacity()
		r.checkCeilings()
	}
	if !r.Policy.OrderBroken {
		r.checkProfileOrder()
	}
}

func (r *resolver) checkCapacity() {
	policy, device := &r.Policy, &r.Catalog.Device
	if device.Broken || device.MemoryBytes == 0 {
		return
	}
	capacity := at(policy.Origin, "memory", "capacity_bytes")
	switch {
	case policy.CapacityBytes == 0:
		r.problems.add(policyCapacity, capacity, "the capacity is 0")
	case policy.CapacityBytes > device.MemoryBytes:
		r.problems.add(policyCapacity, capacity, "the capacity of %s is above the device's %s", sizeLiteral(policy.CapacityBytes), sizeLiteral(device.MemoryBytes)).
			note(at(device.Origin, "total_memory_bytes"), "the device's memory")
	case policy.ReserveBytes >= policy.CapacityBytes:
		r.problems.add(policyCapacity, at(policy.Origin, "memory", "reserve_bytes"), "the reserve of %s leaves nothing of the capacity of %s",
			sizeLiteral(policy.ReserveBytes), sizeLiteral(policy.CapacityBytes))
	}
}

func (r *resolver) checkCeilings() {
	policy := &r.Policy
	positive := func(value uint64, section, field string) {
		if value == 0 {
			r.problems.add(zeroCeiling, at(policy.Origin, section, field), "%s must be at least 1", field)
		}
	}
	positive(policy.Sequences, "memory", "maximum_active_sequences")
	positive(policy.Tokens, "admission", "maximum_scheduled_tokens")
	positive(policy.QueueDepth, "admission", "maximum_queue_depth")
	positive(policy.CancellationInterval, "admission", "cancellation_check_interval_steps")
	if len(policy.Buckets) > 0 {
		positive(policy.Lanes, "reusable_execution", "maximum_reusable_lanes")
	}
	for i, bucket := range policy.Buckets {
		switch {
		case bucket.Sequences == 0 || bucket.Tokens == 0:
			r.problems.add(policyBucket, policy.bucketPlace(i), "a bucket needs at least one sequence and one token")
		case policy.Sequences == 0 || policy.Tokens == 0:
		case bucket.Sequences > policy.Sequences || bucket.Tokens > policy.Tokens:
			r.problems.add(policyBucket, policy.bucketPlace(i), "the bucket has %d sequences and %d tokens, but the policy allows %d and %d",
				bucket.Sequences, bucket.Tokens, policy.Sequences, policy.Tokens)
		}
	}
}

func (p *Policy) bucketPlace(i int) Place {
	return at(p.Origin, "reusable_execution", "buckets", i, "capacity")
}

func (r *resolver) checkProfileOrder() {
	order, device := r.Policy.ProfileOrder, &r.Catalog.Device
	if device.Broken || len(device.Profiles) == 0 {
		return
	}
	if len(order) == 0 || len(order) > maxProfiles {
		r.problems.add(profileOrder, at(r.Policy.Origin, "memory", "dynamic_storage_profile_order"), "the order must list 1 to %d profiles", maxProfiles)
		return
	}
	r.profiles = []Profile{}
	for i, profile := range order {
		if slices.Index(order, profile) < i {
			r.problems.add(profileOrder, at(r.Policy.Origin, "memory", "dynamic_storage_profile_order", i), "%s is in the order twice", profile)
		} else if slices.Contains(device.Profiles, profile) {
			r.profiles = append(r.profiles, profile)
		}
	}
}

// available returns the profiles that the device, the policy and a requirement all accept.
func (r *resolver) available(requirement Requirement) (set profileSet) {
	for i, profile := range r.profiles {
		if slices.Contains(requirement.Profiles, profile) {
			set |= 1 << i
		}
	}
	return set
}

func (r *resolver) profilesOf(set profileSet) []Profile {
	var profiles []Profile
	for i, profile := range r.profiles {
		if set&(1<<i) != 0 {
			profiles = append(profiles, profile)
		}
	}
	return profiles
}
