package nsys

import (
	"cmp"
	"maps"
	"slices"

	"veloq-lsp/analysis/internal/source/gpu/tables"
)

// readHardware describes the devices, by the numbers that the job's processes have for them.
func (r *reader) readHardware() error {
	gpus, err := r.readGPUs()
	if err != nil {
		return err
	}
	// A process's numbers for its devices are not the machine's. Newer exports have a table of them.
	byOrdinal := map[int64]tables.Hardware{}
	isWorker := map[int64]bool{}
	for _, p := range r.workers() {
		isWorker[p.id.pid()] = true
	}
	var machineID, ordinal, pid int64
	err = r.db.scan("TARGET_INFO_CUDA_DEVICE", []column{optional("gpuId", &machineID), optional("cudaId", &ordinal), optional("pid", &pid)}, func() error {
		if found, ok := gpus[machineID]; ok && isWorker[pid] && ordinal >= 0 {
			byOrdinal[ordinal] = found.Hardware
		}
		return nil
	})
	if len(byOrdinal) == 0 {
		for _, id := range slices.Sorted(maps.Keys(gpus)) {
			if gpus[id].ordinal >= 0 {
				byOrdinal[gpus[id].ordinal] = gpus[id].Hardware
			}
		}
	}
	if len(byOrdinal) == 0 {
		for id, found := range gpus {
			byOrdinal[id] = found.Hardware
		}
	}

	meta := r.builder.Meta()
	for _, ordinal := range slices.Sorted(maps.Keys(byOrdinal)) {
		device := byOrdinal[ordinal]
		device.ID = ordinal
		meta.Hardware = append(meta.Hardware, device)
	}
	meta.HasDeviceProperties = len(meta.Hardware) > 0
	return err
}

// A gpu is a device of the machine.
type gpu struct {
	tables.Hardware
	ordinal int64 // The number that CUDA has for it, or a negative one.
}

// gpuTables lists the tables that describe devices with their columns' names: that of today, and then that of the oldest exports.
var gpuTables = []struct{ name, id, ordinal, memory, multiprocessors string }{
	{"TARGET_INFO_GPU", "id", "cuDevice", "totalMemory", "smCount"},
	{"TARGET_INFO_CUDA_GPU", "deviceId", "deviceId", "globalMemorySize", "numMultiprocessors"},
}

// readGPUs returns the machine's devices by its own numbers for them.
func (r *reader) readGPUs() (map[int64]gpu, error) {
	const most = 1024
	gpus := map[int64]gpu{}
	for _, table := range gpuTables {
		var g gpu
		var id, olderID int64
		err := r.db.scan(table.name, []column{
			optional(table.id, &id), optional("deviceId", &olderID), optional(table.ordinal, &g.ordinal), text("name", &g.Name),
			optional(table.memory, &g.Memory), optional(table.multiprocessors, &g.Multiprocessors),
			optional("computeMajor", &g.Major), optional("computeMinor", &g.Minor),
		}, func() error {
			if g.Name != "" && len(gpus) < most {
				gpus[cmp.Or(known(id), known(olderID)).Value()] = gpu{ordinal: g.ordinal, Hardware: tables.Hardware{
					Name: g.Name, Major: max(g.Major, 0), Minor: max(g.Minor, 0),
					Multiprocessors: max(g.Multiprocessors, 0), Memory: max(g.Memory, 0), WarpSize: 32,
				}}
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return gpus, nil
}
