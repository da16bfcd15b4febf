package relation

import "fmt"

// Total adds up one column of Rows. The sum is a float64 for a Float column and an int64 otherwise.
// The error wraps [ErrOverflow].
func (r Relation) Total(column int) (any, error) {
	var whole int64
	var fractional float64
	for _, row := range r.Rows {
		switch n := row[column].(type) {
		case float64:
			fractional += n
		case int64:
			fractional += float64(n)
			if overflows := (whole+n > whole) != (n > 0); overflows && !r.Columns[column].Float {
				return nil, fmt.Errorf("column %s: %w", r.Columns[column].Name, ErrOverflow)
			}
			whole += n
		}
	}
	if r.Columns[column].Float {
		return fractional, nil
	}
	return whole, nil
}
