package verbs

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
)

// integer returns a cell that holds an integer, and 0 for NULL.
func integer(cell any) int64 {
	n, _ := cell.(int64)
	return n
}

func text(cell any) string {
	s, _ := cell.(string)
	return s
}

// orNil returns a cell that is unknown if value is its type's zero.
func orNil[T comparable](value T) any {
	var zero T
	if value == zero {
		return nil
	}
	return value
}

// label writes a cell as part of a key.
func label(cell any) string {
	switch v := cell.(type) {
	case nil:
		return "none"
	case int64:
		return strconv.FormatInt(v, 10)
	}
	return fmt.Sprint(cell)
}

// percent returns the cell for part's share of whole.
func percent(part, whole int64) any {
	if whole == 0 {
		return nil
	}
	return 100 * float64(part) / float64(whole)
}

// jsonCell returns the cell for a value made of maps, slices, structs and scalars, which cannot fail to encode.
func jsonCell(value any) json.RawMessage {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		panic(err)
	}
	return json.RawMessage(strings.TrimSpace(out.String()))
}

// decodeCell reads a JSON cell that this package wrote. An unknown one leaves into as it is.
func decodeCell(cell, into any) {
	if text, ok := cell.(json.RawMessage); ok {
		_ = json.Unmarshal(text, into)
	}
}
