//go:build !unix

package store

import "math"

func processLimit() uint64 { return math.MaxUint64 }
