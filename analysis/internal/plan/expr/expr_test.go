package expr

import (
	"fmt"
	"math/big"
	"testing"

	"pgregory.net/rapid"

	"veloq-lsp/internal/testenv"
)

func scope(name string) (Int, bool) {
	if name == "half" {
		return Type("f16"), true
	}
	value, ok := map[string]int64{"i": 0, "heads": 16, "range": 3, "down": -7}[name]
	return Signed(value), ok
}

func evaluate(text string) (Int, *Error) {
	e, err := Parse(text)
	if err != nil {
		return Int{}, err
	}
	return e.Eval(scope)
}

func TestValues(t *testing.T) {
	for text, want := range map[string]string{
		"1 + 2 * 3": "7", "(1 + 2) * 3": "9", "64KiB": "65536", "2 GiB": "2147483648", "1_000": "1000", "010": "10", "0x10": "16",
		"heads\n+ 1": "17", "range * 2": "6", "max(i - 1, 0)": "0", "min(4, 2, 3)": "2", "down / 2": "-4", "down % 2": "1",
		"align(17, 16)": "32", "align(32, 16)": "32", "ceil_div(8193, 512)": "17", "if(i == 0, 5, 1 / i)": "5", "i != 0 && 1 / i > 0": "0",
		"1 || 1 / 0": "1", "!heads": "0", "1 < 2 == true": "1", "0 && 0 || 7": "1", "18446744073709551615": "18446744073709551615", "-0": "0",
		"1kib": "1024", "1 MIB": "1048576", "+3": "3",
		"80GB": "80000000000", "80 gb": "80000000000", "79.6GiB": "85469849190", "2 * 0.5 KiB": "1024", "010.5KB": "10500", "0x1B": "27",
		"assumed(3)": "3", "half == half": "1", "half != 0": "1", "if(1, half, 2)": "f16",
	} {
		if got, err := evaluate(text); err != nil || got.String() != want {
			t.Errorf("%q = %v, %v; want %s", text, got, err, want)
		}
	}
}

func TestErrors(t *testing.T) {
	for _, test := range []struct {
		text  string
		fault Fault
		at    string
	}{
		{"", Syntax, ""}, {"1 +", Syntax, "1 +"}, {"8 // 2", Syntax, "//"}, {"2 * 1.5", Syntax, "1.5"}, {"1 + 4G", Syntax, "4G"}, {"24 gigs", Syntax, "24 gigs"},
		{"1.5.2GB", Syntax, "1.5.2GB"}, {"1 + half", Range, "half"}, {"!half", Range, "half"}, {"min(2, half)", Range, "half"},
		{"1 << 2", Syntax, "1 << 2"}, {"sqrt(4)", Syntax, "sqrt"}, {"align(4)", Syntax, "align(4)"}, {"a.b", Syntax, "a.b"}, {`"1"`, Syntax, `"1"`},
		{"2 * head", UnknownName, "head"}, {"1 + 4 / i", Range, "4 / i"}, {"18446744073709551615 + 1", Range, "18446744073709551615 + 1"},
		{"17179869184GiB", Range, "17179869184GiB"}, {"align(1, 0)", Range, "align(1, 0)"},
	} {
		if _, err := evaluate(test.text); err == nil || err.Fault != test.fault || test.text[err.Span.Start:err.Span.End] != test.at {
			t.Errorf("%q: got %+v, want fault %d on %q", test.text, err, test.fault, test.at)
		}
	}
}

func TestArithmeticIsExact(t *testing.T) {
	testenv.Property(t, func(t *rapid.T) {
		draw := func() *big.Int {
			n := new(big.Int).SetUint64(rapid.Uint64().Draw(t, "magnitude"))
			if rapid.Bool().Draw(t, "negative") {
				n.Neg(n)
			}
			return n
		}
		x, y := draw(), draw()
		wants := map[string]*big.Int{"+": new(big.Int).Add(x, y), "-": new(big.Int).Sub(x, y), "*": new(big.Int).Mul(x, y)}
		if y.Sign() != 0 {
			exact := new(big.Rat).SetFrac(x, y) // Its denominator is positive, so Div rounds down.
			wants["/"] = new(big.Int).Div(exact.Num(), exact.Denom())
			wants["%"] = new(big.Int).Sub(x, new(big.Int).Mul(wants["/"], y))
		}
		for operator, want := range wants {
			got, err := evaluate(fmt.Sprintf("(%v) %s (%v)", x, operator, y))
			if (err != nil) != (want.BitLen() > 64) || err == nil && got.Big().Cmp(want) != 0 {
				t.Fatalf("%v %s %v = %v, %v; want %v", x, operator, y, got, err, want)
			}
		}
	})
}

func FuzzExpression(f *testing.F) {
	for _, seed := range []string{"if(heads % 8 == 0 && !i, align(64KiB, 3), -min(1, down))", "a[1:", "func(){}", "'x' + `", "é + 1"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		value, err := evaluate(text)
		if err != nil {
			if span := err.Span; span.Start < 0 || span.Start > span.End || span.End > len(text) || err.Message == "" {
				t.Fatalf("%q: a malformed error %+v", text, err)
			}
		} else if again, err := evaluate("(" + text + ")"); len(text) < MaxLength-1 && (err != nil || again != value) {
			t.Fatalf("%q is %v, but in parentheses %v, %v", text, value, again, err)
		}
	})
}
