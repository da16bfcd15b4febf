package resolve

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// An Estimator says what memory a provider needs for a node. It must be safe for concurrent use.
// It returns ErrUnknown if it cannot tell for a reason that is reported already.
type Estimator func(node *NodePlan) (Estimate, error)

// ErrUnknown is the error of an estimator that is broken, or lacks a figure because the node is.
var ErrUnknown = errors.New("the estimate depends on something broken")

// An EstimateError is an estimator's refusal of a node, with the place of the rule that refused.
type EstimateError struct {
	At      Place
	Message string
}

func (e *EstimateError) Error() string { return e.Message }

// A WorkspaceKind is a use that a provider has for memory of its own.
type WorkspaceKind int

// The kinds of workspace.
const (
	Scratch WorkspaceKind = iota
	BindingTable
	Persistent
)

// WorkspaceKinds lists them in order.
var WorkspaceKinds = [...]WorkspaceKind{Scratch, BindingTable, Persistent}

func (k WorkspaceKind) String() string { return [...]string{"scratch", "binding", "persistent"}[k] }

// An Estimate is the memory that one provider needs for one node.
type Estimate struct {
	Origin     Origin
	Alignment  uint64                          // Of the values that the provider binds.
	Workspaces [len(WorkspaceKinds)]*Workspace // By kind; nil if absent.
}

// A Workspace is memory that a provider uses beside the node's values.
type Workspace struct {
	Formula   Formula     `json:"size_formula"`
	Alignment uint64      `json:"alignment_bytes"`
	Scope     Lifetime    `json:"scope"`
	Storage   Requirement `json:"storage"`
}

// A Shape is an amount of work in flight.
type Shape struct {
	Sequences uint64 `json:"maximum_sequences"`
	Tokens    uint64 `json:"maximum_tokens"`
	Pages     uint64 `json:"maximum_pages"`
}

var leastShape = Shape{1, 1, 1}

func (s Shape) covers(other Shape) bool {
	return s.Sequences >= other.Sequences && s.Tokens >= other.Tokens && s.Pages >= other.Pages
}

// A Bucket is a size that serves every shape up to its own.
type Bucket struct {
	Shape
	Bytes uint64 `json:"bytes"`
}

// A FormulaKind is a way for a size to depend on a shape.
type FormulaKind string

// The formulas.
const (
	Fixed       FormulaKind = "fixed"
	BySequences FormulaKind = "actual_sequences"
	ByTokens    FormulaKind = "tokens"
	Affine      FormulaKind = "affine"
	ByPages     FormulaKind = "pages"
	ByBuckets   FormulaKind = "bounded_shape_buckets"
)

// FormulaKinds lists them all.
var FormulaKinds = []FormulaKind{Fixed, BySequences, ByTokens, Affine, ByPages, ByBuckets}

const maxBuckets = 64

// A Formula gives the size of a resource at a shape. Terms that its kind lacks are 0.
type Formula struct {
	Kind                                  FormulaKind
	Fixed, PerSequence, PerToken, PerPage uint64
	MaximumPages                          uint64
	Buckets                               []Bucket
}

// String writes the formula in s sequences, t tokens and p pages: "67584 + 20480·t".
func (f Formula) String() string {
	if f.Kind == ByBuckets && len(f.Buckets) > 0 {
		return fmt.Sprintf("%d to %d by bucket", f.Buckets[0].Bytes, f.Buckets[len(f.Buckets)-1].Bytes)
	}
	var terms []string
	for i, factor := range []uint64{f.Fixed, f.PerSequence, f.PerToken, f.PerPage} {
		if factor != 0 {
			terms = append(terms, fmt.Sprint(factor, [...]string{"", "·s", "·t", "·p"}[i]))
		}
	}
	return strings.Join(terms, " + ")
}

func (f Formula) fields() object {
	switch f.Kind {
	case Fixed:
		return object{"bytes": f.Fixed}
	case BySequences:
		return object{"bytes_per_sequence": f.PerSequence}
	case ByTokens:
		return object{"bytes_per_token": f.PerToken}
	case Affine:
		return object{"fixed_bytes": f.Fixed, "bytes_per_sequence": f.PerSequence, "bytes_per_token": f.PerToken}
	case ByPages:
		return object{"bytes_per_page": f.PerPage, "maximum_pages": f.MaximumPages}
	}
	return object{"buckets": f.Buckets}
}

// MarshalJSON writes Ferrum's form.
func (f Formula) MarshalJSON() ([]byte, error) { return compact(object{string(f.Kind): f.fields()}) }

// at returns the size at a shape, before rounding, if the formula reaches that far.
func (f Formula) at(shape Shape) (uint64, bool) {
	if f.Kind == ByBuckets {
		i := slices.IndexFunc(f.Buckets, func(b Bucket) bool { return b.covers(shape) })
		return f.Buckets[max(i, 0)].Bytes, i >= 0
	}
	bytes := sum(f.Fixed, product(f.PerSequence, shape.Sequences), product(f.PerToken, shape.Tokens), product(f.PerPage, shape.Pages))
	return bytes, f.Kind != ByPages || shape.Pages <= f.MaximumPages
}

// largest returns the size at the formula's maximum shape, before rounding.
func (f Formula) largest(sequences, tokens uint64) uint64 {
	if f.Kind == ByBuckets {
		return f.Buckets[len(f.Buckets)-1].Bytes
	}
	bytes, _ := f.at(Shape{sequences, tokens, f.MaximumPages})
	return bytes
}

func (f Formula) check() error {
	switch {
	case f.Kind == ByBuckets:
		return checkBuckets(f.Buckets)
	case f.Kind == Affine && f.PerSequence == 0 && f.PerToken == 0:
		return errors.New("an affine formula needs a term per sequence or per token")
	case f.largest(1, 1) == 0:
		return fmt.Errorf("the figures of a %s formula must be above 0", f.Kind)
	}
	return nil
}

func checkBuckets(buckets []Bucket) error {
	if len(buckets) == 0 || len(buckets) > maxBuckets {
		return fmt.Errorf("there must be 1 to %d buckets", maxBuckets)
	}
	for i, bucket := range buckets {
		if !bucket.covers(leastShape) || bucket.Bytes == 0 {
			return fmt.Errorf("the figures of bucket %d must be above 0", i)
		}
		if last := buckets[max(i-1, 0)]; i > 0 && (!bucket.covers(last.Shape) || bucket.Shape == last.Shape || bucket.Bytes < last.Bytes) {
			return fmt.Errorf("bucket %d must raise a bound of the one before it, and lower no figure", i)
		}
	}
	return nil
}

func (w *Workspace) check(kind WorkspaceKind) error {
	manySequences := slices.ContainsFunc(w.Formula.Buckets, func(b Bucket) bool { return b.Sequences != 1 })
	switch {
	case !IsPowerOfTwo(w.Alignment):
		return fmt.Errorf("the alignment %d is not a power of two", w.Alignment)
	case kind == Persistent && w.Scope == PerInvocation:
		return errors.New("its scope must outlast an invocation")
	case kind != Persistent && w.Scope != PerInvocation:
		return errors.New("its scope must be invocation")
	case w.Scope == PerPlan && w.Formula.Kind != Fixed:
		return errors.New("the scope plan needs a fixed size")
	case w.Scope == PerSequence && (w.Formula.PerSequence != 0 || manySequences):
		return errors.New("a workspace of one sequence cannot grow with the number of sequences")
	}
	return w.Formula.check()
}
