package resolve

import (
	"cmp"
	"fmt"
	"math/big"
	"slices"
	"strings"
)

// MaxIDLength is the length of the longest id.
const MaxIDLength = 160

// ValidID reports whether s can name an operation, a provider, a value or anything else but a block.
func ValidID(s string) bool {
	return s != "" && len(s) <= MaxIDLength && !strings.ContainsFunc(s, func(r rune) bool { return !IsIDRune(r) })
}

// IsIDRune reports whether an id can hold r.
func IsIDRune(r rune) bool {
	return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || strings.ContainsRune("._:/-", r)
}

// A Version numbers a contract. The major of a valid one is not 0.
type Version struct {
	Major uint16 `json:"major"`
	Minor uint16 `json:"minor"`
}

// FirstVersion is the version of whatever states none.
var FirstVersion = Version{Major: 1}

func (v Version) satisfies(need Version) bool { return v.Major == need.Major && v.Minor >= need.Minor }

func (v Version) String() string { return fmt.Sprintf("%d.%d", v.Major, v.Minor) }

// A Rational is an exact fraction in lowest terms. Plans hold no floats.
type Rational struct {
	Numerator   int64  `json:"numerator"`
	Denominator uint64 `json:"denominator"`
}

// NewRational returns r as a Rational, if its terms fit.
func NewRational(r *big.Rat) (Rational, bool) {
	return Rational{r.Num().Int64(), r.Denom().Uint64()}, r.Num().IsInt64() && r.Denom().IsUint64()
}

func (r Rational) compare(other Rational) int {
	cross := func(a, b Rational) *big.Int {
		return new(big.Int).Mul(big.NewInt(a.Numerator), new(big.Int).SetUint64(b.Denominator))
	}
	return cross(r, other).Cmp(cross(other, r))
}

func (r Rational) String() string {
	if r.Denominator == 1 {
		return fmt.Sprint(r.Numerator)
	}
	return fmt.Sprintf("%d/%d", r.Numerator, r.Denominator)
}

// A Profile is a way to store a dynamic resource. The zero Profile is a linear arena seen as one range.
type Profile struct {
	BlockBytes uint64 // Of the allocator; 0 for a linear arena.
	PageBytes  uint64 // Of the view; 0 for a contiguous one, else equal to BlockBytes.
}

// Compare orders profiles as Ferrum does.
func (p Profile) Compare(other Profile) int {
	return cmp.Or(cmp.Compare(p.BlockBytes, other.BlockBytes), cmp.Compare(p.PageBytes, other.PageBytes))
}

// String returns p as a manifest writes it.
func (p Profile) String() string {
	switch {
	case p.BlockBytes == 0:
		return "contiguous"
	case p.PageBytes == 0:
		return fmt.Sprintf("{allocator: {fixed_block_arena: {block_bytes: %s}}, view: contiguous}", sizeLiteral(p.BlockBytes))
	}
	return fmt.Sprintf("{paged: %s}", sizeLiteral(p.PageBytes))
}

// MarshalJSON writes Ferrum's form.
func (p Profile) MarshalJSON() ([]byte, error) {
	var allocator, view any = "linear_arena", "contiguous"
	if p.BlockBytes != 0 {
		allocator = object{"fixed_block_arena": object{"block_bytes": p.BlockBytes}}
	}
	if p.PageBytes != 0 {
		view = object{"paged_regions": object{"block_bytes": p.PageBytes}}
	}
	return compact(object{"allocator": allocator, "view": view})
}

// A Requirement is the set of profiles that a slot or a workspace can live in.
type Requirement struct {
	Profiles []Profile `json:"accepted_profiles"`
}

// Contiguous is the requirement of whatever states none.
var Contiguous = Requirement{Profiles: []Profile{{}}}

// Set returns the distinct items in order. It is never nil, since an empty set is [] in JSON.
func Set[T cmp.Ordered](items ...T) []T { return SetFunc(items, cmp.Compare[T]) }

// SetFunc is Set for items that have an order of their own.
func SetFunc[T any](items []T, compare func(a, b T) int) []T {
	set := append([]T{}, items...)
	slices.SortFunc(set, compare)
	return slices.CompactFunc(set, func(a, b T) bool { return compare(a, b) == 0 })
}

// without returns the items that are not among others.
func without[T comparable](items, others []T) []T {
	var left []T
	for _, item := range items {
		if !slices.Contains(others, item) {
			left = append(left, item)
		}
	}
	return left
}
