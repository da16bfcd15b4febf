package resolve

import "github.com/go-json-experiment/json/jsontext"

// An Input is everything that a plan depends on. Resolve does not change it.
//
// Ids, versions, fingerprints, profiles and declared tensors must each be valid on their own: their reader checks them,
// as it knows best where they were written. It marks what it could not read as Broken, or the whole as Partial.
// Resolve says nothing that may follow from such a gap, and makes no memory plan.
type Input struct {
	Catalog Catalog
	Policy  Policy
	Program Program
	Schema  *WeightSchema // Nil makes each weight one dense component with the weight's id.
	Flawed  bool          // The reader found an error, whether or not it marked a part.
}

// A Catalog is what a device can run.
type Catalog struct {
	Origin     Origin
	Device     Device
	Operations []*Operation
	Providers  []*ProviderList
	Estimators map[string]Estimator // By provider id.
	Partial    bool                 // It may have operations, providers or estimators that are not listed.

	// Engines and Materializers are the JSON of what only a catalog that Ferrum exported has.
	Engines, Materializers string
}

// A Device is the one piece of hardware that a plan is for.
type Device struct {
	Origin       Origin
	Broken       bool
	ID, Class    string
	Ordinal      uint64
	Fingerprint  string // Of its runtime.
	MemoryBytes  uint64
	Capabilities []string  // A set.
	Profiles     []Profile // A set.
}

// An Operation is a contract that providers implement. Its fields are in Ferrum's order, as they are hashed.
type Operation struct {
	Origin     Origin          `json:"-"`
	Broken     bool            `json:"-"`
	ID         string          `json:"id"`
	Version    Version         `json:"version"`
	Inputs     []Contract      `json:"inputs"`
	Outputs    []Contract      `json:"outputs"`
	Attributes AttributeSchema `json:"attributes"`
	Resources  Resources       `json:"resources"`
	Oracle     Oracle          `json:"oracle"`
	Provider   ProviderNeeds   `json:"provider"`
	Phase      string          `json:"profile_phase"`
	// ExtraWeights lets a node list weights of any shape after the inputs. It is ours, for what Ferrum has no operation for.
	ExtraWeights bool `json:"extra_weights,omitzero"`
}

// Symbols returns the set of dimension symbols in the operation's contracts.
func (o *Operation) Symbols() []string {
	var symbols []string
	for _, contracts := range [][]Contract{o.Inputs, o.Outputs} {
		for _, contract := range contracts {
			for _, extent := range contract.Dimensions {
				if extent.Kind == Symbolic {
					symbols = append(symbols, extent.Symbol)
				}
			}
		}
	}
	return Set(symbols...)
}

// Presence says whether the providers of an operation use a kind of workspace.
type Presence string

// The presences.
const (
	Forbidden Presence = "forbidden"
	Optional  Presence = "optional"
	Required  Presence = "required"
)

// Resources is what an operation asks of its providers' estimates.
type Resources struct {
	Alignment  uint64   `json:"minimum_value_alignment_bytes"`
	Scratch    Presence `json:"scratch"`
	Binding    Presence `json:"binding"`
	Persistent Presence `json:"persistent"`
}

func (r Resources) presence(kind WorkspaceKind) Presence {
	return [...]Presence{r.Scratch, r.Binding, r.Persistent}[kind]
}

// An Oracle says how an operation's results are judged. It is checked, but does not sway a plan.
type Oracle struct {
	Kind      string    // Ferrum's name of the variant.
	Tolerance *Rational // Of the two kinds of tolerance.
	Reference string    // Of a reference operation, with its Version.
	Version   Version
}

// MarshalJSON writes Ferrum's form.
func (o Oracle) MarshalJSON() ([]byte, error) {
	switch {
	case o.Tolerance != nil:
		return compact(object{o.Kind: object{"tolerance": o.Tolerance}})
	case o.Reference != "":
		return compact(object{o.Kind: object{"operation_id": o.Reference, "version": o.Version}})
	}
	return compact(o.Kind)
}

// ProviderNeeds is what an operation asks of all its providers.
type ProviderNeeds struct {
	MinimumVersion Version  `json:"minimum_version"`
	Capabilities   []string `json:"required_capabilities"` // A set.
}

// A ProviderList is some of the providers of one operation.
type ProviderList struct {
	Origin      Origin
	OperationID string
	Providers   []*Provider
}

// A Provider is one implementation of an operation. Its fields are in Ferrum's order, as they are hashed.
// OperationID, OperationFingerprint and DeviceID are what it claims to belong to, and empty if it makes no claim.
type Provider struct {
	Origin               Origin         `json:"-"`
	Broken               bool           `json:"-"`
	ID                   string         `json:"provider_id"`
	OperationID          string         `json:"operation_id"`
	OperationFingerprint string         `json:"operation_fingerprint"`
	Fingerprint          string         `json:"provider_implementation_fingerprint"`
	Semantics            Semantics      `json:"execution_semantics"`
	FixedTensorWork      *bool          `json:"fixed_tensor_work,omitzero"` // Nil where Ferrum did not write it.
	Checkpoint           jsontext.Value `json:"checkpoint,omitzero"`
	Version              Version        `json:"version"`
	DeviceID             string         `json:"device_id"`
	Capabilities         []string       `json:"capabilities"` // A set, like the formats.
	WeightFormats        []string       `json:"accepted_weight_formats"`
	QuantizationFormats  []string       `json:"accepted_quantization_formats"`
	Storage              []Slot         `json:"dynamic_storage_bindings"`
	EstimatorID          string         `json:"resource_estimator_id"`
	EstimatorVersion     Version        `json:"resource_estimator_version"`
	EstimatorFingerprint string         `json:"resource_estimator_implementation_fingerprint"`
}

// A Role tells a node's inputs from its outputs.
type Role string

// The roles.
const (
	In  Role = "input"
	Out Role = "output"
)

// A Slot is where a provider can keep one input or output.
type Slot struct {
	Role    Role        `json:"role"`
	Ordinal uint64      `json:"ordinal"`
	Storage Requirement `json:"storage"`
}

// Semantics is what a provider promises about repeated runs.
type Semantics struct {
	Version       Version `json:"contract_version"`
	Fingerprint   string  `json:"contract_fingerprint"`
	Repeatability string  `json:"repeatability"`
	Replay        string  `json:"replay_equivalence"`
}

// The promises and demands of determinism.
const (
	Bitwise           = "bitwise_same_runtime"
	BitwiseWithReplay = "bitwise_same_runtime_with_replay"
	Replayable        = "bitwise_eager_equivalent"
)

// A Policy is the limits that a plan is made for.
type Policy struct {
	Origin Origin

	// LimitsBroken covers the sizes and the ceilings, and OrderBroken the profile order.
	LimitsBroken, OrderBroken bool

	CapacityBytes, ReserveBytes      uint64
	Sequences, Tokens                uint64 // The most that are active, and scheduled, at once.
	QueueDepth, CancellationInterval uint64
	ProfileOrder                     []Profile // Best first.
	Determinism                      string
	Lanes                            uint64
	Buckets                          []ReusableBucket

	// The rest sways no plan, but is a part of the policy's fingerprint.
	ID                               string
	Version                          Version
	Scheduling, FitPolicy, Attention string
	AllowDefer                       bool
}

// A ReusableBucket is a shape whose workspaces are kept for replay.
type ReusableBucket struct {
	Shape
	ID, ClassID string
}

// A Program is a model's dataflow.
type Program struct {
	Origin       Origin
	FamilyID     string
	Inputs       []*Declaration
	Weights      []*Declaration
	States       []*State
	Tensors      []*Declaration // Of inputs that were declared without one, and of node outputs.
	Blocks       []*Block
	Outputs      []Reference
	Quantization *Quantization // Nil if it states none.
	Partial      bool          // It may define or use values that are not listed.
}

// A Declaration gives a value its tensor.
type Declaration struct {
	Origin  Origin
	Broken  bool
	ID      string // Of the weight or state. For others, the same as ValueID.
	ValueID string
	Tensor  *Tensor

	// Quantized marks a weight that is stored in the program's quantization. Its last two axes are one matrix of the
	// checkpoint, unless QuantizedRows lists the rows of each quantized matrix in it. Its other rows stay dense.
	Quantized     bool
	QuantizedRows []uint64
}

// A Lifetime says for how long a resource is held.
type Lifetime string

// The lifetimes, longest first.
const (
	PerPlan       Lifetime = "plan"
	PerRequest    Lifetime = "request"
	PerSequence   Lifetime = "sequence"
	PerStep       Lifetime = "step"
	PerInvocation Lifetime = "invocation"
)

// A State is a value that outlives the node that writes it, such as a KV cache.
type State struct {
	Declaration
	Lifetime                     Lifetime
	TokenScaled                  bool
	BytesPerToken, MaximumTokens uint64
	Zeroed                       bool
}

// A Reference is one mention of a value. Its ID is empty if it could not be read.
type Reference struct {
	Origin Origin
	ID     string
}

// A Block groups nodes. It has no effect on the plan.
type Block struct {
	Origin Origin
	ID     string
	Nodes  []*Node
}

// A Node is one use of an operation.
type Node struct {
	Origin          Origin
	Broken          bool // Its outputs still define values.
	ID              string
	OperationID     string
	Version         Version // The zero Version asks for the operation's.
	Work            *Work   // Nil has it derived.
	Inputs, Outputs []Reference
	Attributes      map[string]Literal
	Capabilities    []string // Required, beyond the operation's; as written.
	Preferred       string
}

// Work names the axis along which a node's work grows with the tokens scheduled. The zero Work is fixed.
type Work struct {
	ValueID string `json:"value_id"`
	Axis    uint64 `json:"axis"`
}

// MarshalJSON writes Ferrum's form.
func (w Work) MarshalJSON() ([]byte, error) {
	if w.ValueID == "" {
		return compact("fixed")
	}
	type fields Work // Without this method.
	return compact(object{"tokens": fields(w)})
}

// DenseFormat is the weight format of whatever states none.
const DenseFormat = "weight-format.safetensors.dense"

// A WeightSchema says how a checkpoint stores the weights.
type WeightSchema struct {
	Origin     Origin
	Partial    bool
	FormatID   string
	Components []*Component
	Tensors    []*WeightTensor
}

// A Component is one stored array.
type Component struct {
	Origin        Origin
	Broken        bool
	ID            string
	ExternalNames []string
	Dimensions    []uint64
	Encoding      Encoding
	Required      bool
}

// An Encoding is how a component's elements are stored.
type Encoding struct {
	ElementType ElementType // The physical one: u8 if quantized.
	FormatID    string      // Empty if dense.

	Blocks                        bool // Quantized in opaque blocks, rather than in groups.
	ValuesPerBlock, BytesPerBlock uint64

	Bits, GroupSize          uint64
	Packing                  string
	ScaleType, ZeroPointType ElementType
}

// A WeightTensor is a logical weight, made of components.
type WeightTensor struct {
	Origin      Origin
	Broken      bool
	ID          string
	Dimensions  []uint64
	ElementType ElementType
	Components  []Reference // Those that its physical layout reaches.
	Required    bool
}
