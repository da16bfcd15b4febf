package expr

import (
	"errors"
	"fmt"
	"math/big"
	"regexp"
	"strings"
)

var (
	number = regexp.MustCompile(`^(0x[[:xdigit:]]+|\d[\d_]*(\.\d+)?) *((?i:[KMGT]i?B))?$`)
	units  = map[string]int64{"": 1, "kib": 1 << 10, "mib": 1 << 20, "gib": 1 << 30, "tib": 1 << 40, "kb": 1e3, "mb": 1e6, "gb": 1e9, "tb": 1e12}

	errTooLarge = errors.New("does not fit in 64 bits")
)

// ParseSize reads a literal: a whole number, or a number with a unit such as 80GB or 79.6GiB, rounded down to whole bytes.
func ParseSize(text string) (uint64, error) {
	parts := number.FindStringSubmatch(text)
	if parts == nil || parts[2] != "" && parts[3] == "" {
		return 0, fmt.Errorf("%.40q is neither a whole number nor a size; the units are KiB, MiB, GiB and TiB, and the decimal KB, MB, GB and TB", text)
	}
	digits, exact := strings.ReplaceAll(parts[1], "_", ""), new(big.Rat)
	exact.SetString(digits) // The pattern admits only what this reads.
	exact.Mul(exact, big.NewRat(units[strings.ToLower(parts[3])], 1))
	bytes := new(big.Int).Quo(exact.Num(), exact.Denom())
	if !bytes.IsUint64() {
		return 0, fmt.Errorf("%.40s %w", text, errTooLarge)
	}
	return bytes.Uint64(), nil
}
