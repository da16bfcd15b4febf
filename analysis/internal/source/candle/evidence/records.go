package evidence

// The types of this file mirror the records of a trace. See binder for what their tags mean.

// Coverage is how much of some kind of evidence a producer declares that it recorded.
type Coverage string

// A Level is how far some kind of evidence can be trusted.
type Level string

// The levels. Partial and Complete are also values of Coverage.
const (
	Unavailable = "unavailable"
	Partial     = "partial"
	Complete    = "complete"
	Invalid     = "invalid"
)

// A State is what became of a parameter's gradient.
type State string

// The states.
const (
	Present   State = "present"
	Missing   State = "missing"
	Zero      State = "zero"
	NonFinite State = "non_finite"
)

// An Expectation is what a contract asks of a family of parameters.
type Expectation string

// The expectations.
const (
	Active          Expectation = "active"
	Inactive        Expectation = "inactive"
	DataConditional Expectation = "data_conditional"
)

// A Category is what a tensor or a storage is for.
type Category string

const activation Category = "activation"

// Choices lists the values.
func (Coverage) Choices() []string { return []string{"none", Partial, Complete} }

// Choices lists the values.
func (Level) Choices() []string { return []string{Unavailable, Partial, Complete, Invalid} }

// Choices lists the values.
func (State) Choices() []string {
	return []string{string(Present), string(Missing), string(Zero), string(NonFinite)}
}

// Choices lists the values.
func (Expectation) Choices() []string {
	return []string{string(Active), string(Inactive), string(DataConditional)}
}

// Choices lists the values.
func (Category) Choices() []string {
	return []string{"parameter", string(activation), "gradient", "optimizer", "other"}
}

type metaRecord struct {
	Schema string `json:"schema"`
	Provenance
}

// Provenance says which run was captured, and how.
type Provenance struct {
	Place
	RunID         string            `json:"run_id"`
	CorrelationID string            `json:"correlation_id"`
	Entrypoint    string            `json:"entrypoint"`
	Phase         string            `json:"phase" enum:"train infer"`
	Timestamp     string            `json:"timestamp"`
	CaptureStep   uint64            `json:"capture_step"`
	WarmupSteps   uint64            `json:"warmup_steps"`
	Device        string            `json:"device"`
	Synchronized  bool              `json:"measured_region_device_synchronized" default:""`
	TimingMode    string            `json:"timing_mode" enum:"host device_synchronized"`
	Contract      Contract          `json:"capture_contract"`
	Identity      *Identity         `json:"comparison_identity,omitzero"`
	Tags          map[string]string `json:"tags"`
	CandleVersion *string           `json:"candle_version,omitzero"`
}

// A Contract is what the producer promises about a capture.
type Contract struct {
	Place
	Scope          string            `json:"measurement_scope" enum:"unknown profiled_work production_equivalent"`
	Operations     Coverage          `json:"operations"`
	Activations    Coverage          `json:"activations" default:"none"`
	Tensors        Coverage          `json:"tensors" default:"none"`
	Gradients      Coverage          `json:"gradients" default:"none"`
	Manifest       *GradientContract `json:"gradient_contract,omitzero"`
	LogicalMemory  Coverage          `json:"logical_memory"`
	PhysicalMemory Coverage          `json:"physical_memory"`
	DeviceTiming   Coverage          `json:"device_timing"`
	RequiredLabels []string          `json:"required_semantic_labels" default:""`
	GPULabels      []string          `json:"gpu_expected_semantic_labels,omitempty" default:""`
	CPULabels      []string          `json:"cpu_only_semantic_labels,omitempty" default:""`
}

// An Identity says which runs may be compared.
type Identity struct {
	Implementation    *string `json:"implementation_id,omitzero"`
	Workload          string  `json:"workload_id"`
	Model             string  `json:"model_id"`
	Config            string  `json:"config_id"`
	Data              string  `json:"data_id"`
	SeedPolicy        string  `json:"seed_policy"`
	PhysicalBatch     uint64  `json:"physical_batch"`
	AccumulationSteps uint64  `json:"accumulation_steps"`
	Precision         string  `json:"precision"`
	DeviceState       string  `json:"device_state"`
	Pair              *string `json:"pair_id,omitzero"`
}

type span struct {
	Place
	ID       string  `json:"id"`
	Parent   *string `json:"parent_id"`
	Name     string  `json:"name"`
	Start    uint64  `json:"start_ns"`
	Kind     string  `json:"span_kind" enum:"function op module"`
	Measured bool    `json:"measured" default:""`
	Step     *string `json:"step" enum:"forward backward optimizer"`

	closing *spanEnd // Nil while it is open.
}

// interval is empty for an open span.
func (s *span) interval() interval {
	if s.closing == nil {
		return lasting(s.Start, 0)
	}
	return lasting(s.Start, s.closing.Duration)
}

type spanEnd struct {
	Place
	ID       string `json:"id"`
	Duration uint64 `json:"duration_ns" default:""`
}

type op struct {
	Place
	Span       string   `json:"span_id"`
	Name       string   `json:"op_name"`
	Inputs     []string `json:"inputs" default:""`
	Output     *string  `json:"output"`
	Shape      []uint64 `json:"shape"`
	DType      string   `json:"dtype"`
	Device     string   `json:"device"`
	Duration   uint64   `json:"duration_ns"`
	Start      uint64   `json:"timestamp_ns" default:""`
	DenseBytes *uint64  `json:"output_dense_bytes"`
	InputBytes uint64   `json:"input_dense_bytes"`
}

// A Tensor is one observation of a tensor.
type Tensor struct {
	Place
	Span         string   `json:"span_id"`
	ID           string   `json:"tensor_id"`
	Label        *string  `json:"label,omitzero"`
	Shape        []uint64 `json:"shape"`
	DType        string   `json:"dtype"`
	Device       string   `json:"device"`
	RequiresGrad bool     `json:"requires_grad" default:""`
	DenseBytes   *uint64  `json:"dense_bytes,omitzero"`
	Category     Category `json:"category" default:"other"`
}

// TensorStats summarize a tensor's values. A figure that was not finite is written as 0.
type TensorStats struct {
	Place
	Span      string   `json:"span_id"`
	Label     string   `json:"label"`
	Shape     []uint64 `json:"shape"`
	DType     string   `json:"dtype"`
	Elements  uint64   `json:"elements"`
	NonFinite uint64   `json:"non_finite"`
	RMS       float64  `json:"rms"`
	AbsMax    float64  `json:"abs_max"`
	Mean      float64  `json:"mean"`
}

type memoryEvent struct {
	Place
	Time     uint64   `json:"timestamp_ns"`
	Storage  string   `json:"storage_id"`
	Tensor   string   `json:"tensor_id"`
	Span     string   `json:"span_id"`
	OpName   *string  `json:"op_name"`
	Device   string   `json:"device"`
	Bytes    uint64   `json:"bytes"`
	Action   string   `json:"action" enum:"alloc free"`
	Shape    []uint64 `json:"shape" default:""`
	DType    string   `json:"dtype"`
	Category Category `json:"category" default:"other"`
}

// A Sample is one reading of a device's memory. No figure follows from the others.
type Sample struct {
	Place
	Time     uint64  `json:"timestamp_ns"`
	Device   string  `json:"device"`
	Used     *uint64 `json:"used_bytes,omitzero"`
	Free     *uint64 `json:"free_bytes,omitzero"`
	Reserved *uint64 `json:"reserved_bytes,omitzero"`
	Capacity *uint64 `json:"capacity_bytes,omitzero"`
}

type deviceInterval struct {
	Place
	Span     string `json:"span_id"`
	Device   string `json:"device"`
	Stream   string `json:"stream_id"`
	Clock    string `json:"clock_id"`
	Backend  string `json:"backend"`
	Start    uint64 `json:"start_ns"`
	Duration uint64 `json:"duration_ns"`
}

// A Parameter names a tensor that is trained.
type Parameter struct {
	Root string `json:"root"`
	Key  string `json:"key"`
}

// A Gradient is what was observed of one parameter's gradient.
type Gradient struct {
	Place
	Parameter
	State State    `json:"state"`
	Norm  *float64 `json:"norm,omitzero"`
}

type gradientEvent struct {
	ID string `json:"event_id"`
	Gradient
}

type callEdge struct {
	Place
	From     string `json:"from_span"`
	To       string `json:"to_span"`
	Duration uint64 `json:"host_duration_ns"`
}

type dataEdge struct {
	Place
	From string `json:"from_tensor"`
	To   string `json:"to_tensor"`
}

// An edgeEvent is one of the two.
type edgeEvent struct {
	call *callEdge
	data *dataEdge
}

type terminal struct {
	Place
	Outcome string  `json:"outcome" enum:"complete failed"`
	Time    uint64  `json:"timestamp_ns"`
	Reason  *string `json:"reason"`
}
