package plan

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
)

// A Server is what a running Ferrum server says of its device and its plan.
type Server struct {
	backend          string
	capacity, usable uint64 // Usable is 0 if the server has no plan, and so is static.
	static           uint64
}

// ReadHealth reads the reply of a Ferrum server to GET /health.
func ReadHealth(text string) (*Server, error) {
	var health struct {
		AutoConfig struct {
			Hardware struct {
				Backend string `json:"backend"`
				Memory  uint64 `json:"vram_bytes"`
			} `json:"hardware_capabilities"`
		} `json:"auto_config"`
		Cache struct {
			Plan struct {
				Static uint64 `json:"static_bytes"`
				Pools  struct {
					Capacity uint64 `json:"device_capacity_bytes"`
					Usable   uint64 `json:"effective_device_usable_ceiling_bytes"`
				} `json:"dynamic_pools"`
			} `json:"prefix_cache"`
		} `json:"cache"`
	}
	if err := json.Unmarshal([]byte(text), &health); err != nil {
		return nil, fmt.Errorf("it is no reply of a Ferrum server to /health: %w", err)
	}
	hardware, plan := health.AutoConfig.Hardware, health.Cache.Plan
	s := &Server{backend: cmp.Or(hardware.Backend, "cuda"), capacity: cmp.Or(plan.Pools.Capacity, hardware.Memory), usable: plan.Pools.Usable, static: plan.Static}
	switch {
	case s.capacity == 0:
		return nil, errors.New("it names no device: a Ferrum server's reply to /health has device_capacity_bytes or vram_bytes")
	case s.usable > s.capacity:
		return nil, fmt.Errorf("its usable ceiling of %d bytes is above its device's %d", s.usable, s.capacity)
	case s.backend != "cuda" && s.backend != "metal":
		return nil, fmt.Errorf("its backend is %.40q, and there are catalogs only for cuda and metal", s.backend)
	}
	return s, nil
}
