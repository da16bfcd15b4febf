package store

import (
	"fmt"
	"math/big"

	"github.com/duckdb/duckdb-go/v2"

	"veloq-lsp/analysis/internal/relation"
)

// plainCell narrows the driver's many types to a few. It is the one checked conversion of counts and sums.
func plainCell(cell any) (any, error) {
	switch v := cell.(type) {
	case int8:
		return int64(v), nil
	case int16:
		return int64(v), nil
	case int32:
		return int64(v), nil
	case uint8:
		return int64(v), nil
	case uint16:
		return int64(v), nil
	case uint32:
		return int64(v), nil
	case uint64:
		return plainCell(new(big.Int).SetUint64(v))
	case *big.Int:
		if !v.IsInt64() {
			return nil, fmt.Errorf("%s: %w", v, relation.ErrOverflow)
		}
		return v.Int64(), nil
	case float32:
		return float64(v), nil
	case duckdb.Decimal:
		return v.Float64(), nil
	}
	return cell, nil
}
