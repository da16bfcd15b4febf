package plan

import (
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"

	"veloq-lsp/analysis/internal/plan/expr"
	"veloq-lsp/analysis/internal/plan/resolve"
	"veloq-lsp/analysis/internal/syntax"
)

// The defaults that several parts of the notation share.
const (
	defaultElementType resolve.ElementType = "f16"
	defaultAlignment   uint64              = 16
)

func (r *reader) unsigned(s site) uint64 {
	value, ok := r.evaluate(s)
	n, fits := value.Uint64()
	if ok && !fits {
		r.fail(outOfRange, s, "the value is %s, and cannot be negative", value)
		return 0
	}
	return n
}

func (r *reader) unsigned32(s site) uint64 {
	n := r.unsigned(s)
	if n > math.MaxUint32 {
		r.fail(outOfRange, s, "%d does not fit in 32 bits", n)
	}
	return n
}

func (r *reader) signed(s site) int64 {
	value, _ := r.evaluate(s)
	n, fits := value.Int64()
	if !fits {
		r.fail(outOfRange, s, "%s does not fit in a signed 64-bit integer", value)
	}
	return n
}

func (r *reader) unsigneds(s site) []uint64 { return each(r, s, r.unsigned) }

// decimal matches a number in decimal or scientific notation. Its exponent is short, as the number is worked out in full.
var decimal = regexp.MustCompile(`^[-+]?(\d{1,40}(\.\d{0,40})?|\.\d{1,40})([eE][-+]?\d{1,3})?$`)

// rational reads 0.5, 1e-6, Ferrum's long form, or an expression, of which a last division is exact.
func (r *reader) rational(s site) resolve.Rational {
	before := r.faults
	one := expr.Unsigned(1)
	numerator, denominator := one, one
	switch {
	case s.is(syntax.Scalar) && decimal.MatchString(s.node.Text):
		exact, _ := new(big.Rat).SetString(s.node.Text)
		return r.fraction(s, exact)
	case s.is(syntax.Mapping):
		numerator, _ = r.evaluate(s.get("numerator"))
		denominator, _ = r.evaluate(s.get("denominator"))
	case r.expression(s) != nil:
		e := r.expression(s)
		dividend, divisor, isQuotient := e.Quotient()
		if !isQuotient {
			numerator, _ = r.evaluate(s)
		} else if numerator, _ = r.value(s, e, dividend); r.faults == before {
			denominator, _ = r.value(s, e, divisor)
		}
	}
	if r.faults == before && !denominator.IsTrue() {
		r.fail(outOfRange, s, "division by zero")
	}
	if r.faults > before {
		return resolve.Rational{Denominator: 1}
	}
	return r.fraction(s, new(big.Rat).SetFrac(numerator.Big(), denominator.Big()))
}

func (r *reader) fraction(s site, exact *big.Rat) resolve.Rational {
	fraction, ok := resolve.NewRational(exact)
	if !ok {
		r.fail(outOfRange, s, "the terms of this fraction do not fit in 64 bits")
		return resolve.Rational{Denominator: 1}
	}
	return fraction
}

func (r *reader) version(s site) resolve.Version {
	before := r.faults
	var major, minor uint64
	if s.is(syntax.Mapping) {
		major, minor = r.unsigned(s.get("major")), r.unsigned(s.get("minor"))
	} else {
		first, second, _ := strings.Cut(r.text(s), ".")
		var err error
		if minor, err = strconv.ParseUint(second, 10, 64); err == nil {
			major, _ = strconv.ParseUint(first, 10, 64)
		}
	}
	if r.faults == before && (major == 0 || major > math.MaxUint16 || minor > math.MaxUint16) {
		r.fail(invalidVersion, s, "a version is a major from 1 to 65535 and a minor from 0, as in \"1.0\"")
	}
	return resolve.Version{Major: uint16(major), Minor: uint16(minor)}
}

func (r *reader) blockSize(s site) uint64 {
	before, bytes := r.faults, r.unsigned(s)
	if r.faults == before && !resolve.IsPowerOfTwo(bytes) {
		r.fail(invalidProfile, s, "the block size %d is not a power of two", bytes)
	}
	return bytes
}

func (r *reader) profile(s site) (profile resolve.Profile) {
	before := r.faults
	if paged := s.get("paged"); !paged.absent() {
		bytes := r.blockSize(paged)
		return resolve.Profile{BlockBytes: bytes, PageBytes: bytes}
	}
	if kind, data := r.variant(s.get("allocator"), ""); kind == "fixed_block_arena" {
		profile.BlockBytes = r.blockSize(data.get("block_bytes"))
	}
	if kind, data := r.variant(s.get("view"), ""); kind == "paged_regions" {
		profile.PageBytes = r.blockSize(data.get("block_bytes"))
	}
	if r.faults == before && profile.PageBytes != 0 && profile.PageBytes != profile.BlockBytes {
		r.fail(invalidProfile, s.get("view"), "pages of %d bytes need a fixed_block_arena with blocks of that size", profile.PageBytes)
	}
	return profile
}

func (r *reader) profileSet(s site) []resolve.Profile {
	return resolve.SetFunc(each(r, s, r.profile), resolve.Profile.Compare)
}

func (r *reader) requirement(s site) resolve.Requirement {
	profiles := r.profileSet(longForm(s, "accepted_profiles"))
	if len(profiles) == 0 && s.sound() {
		r.fail(invalidProfile, s, "the requirement accepts no profile")
	}
	return resolve.Requirement{Profiles: profiles}
}

// tensor returns a valid tensor, or nil.
func (r *reader) tensor(s site) *resolve.Tensor {
	before := r.faults
	r.expect(!s.absent() && s.sound())
	tensor := &resolve.Tensor{Dimensions: r.unsigneds(longForm(s, "dimensions")), ElementType: r.elementType(s.get("element_type"))}
	switch kind, data := r.variant(s.get("layout"), ""); kind {
	case "strided":
		tensor.Layout = resolve.Layout{Kind: resolve.Strided, Strides: r.unsigneds(data.get("byte_strides"))}
	case "blocked":
		tensor.Layout = resolve.Layout{Kind: resolve.Blocked, Block: r.unsigneds(data.get("block")), AxisOrder: r.unsigneds(data.get("axis_order"))}
		if kind, data := r.variant(data.get("padding"), ""); kind == "zero_fill" {
			tensor.Layout.Padded = append([]uint64{}, r.unsigneds(data.get("physical_dimensions"))...)
		}
	}
	if r.faults > before {
		return nil
	}
	if err := tensor.Check(); err != nil {
		r.fail(invalidTensor, s, "%v", err)
		return nil
	}
	return tensor
}
