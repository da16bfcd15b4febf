package model

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var modelKey = regexp.MustCompile(`"(architectures|model_type|num_hidden_layers|transformers_version)"\s*:`)

// IsConfig reports whether a file that starts with head is the config.json of a Hugging Face model.
func IsConfig(head []byte) bool {
	return bytes.HasPrefix(bytes.TrimSpace(head), []byte("{")) && modelKey.Match(head) && !bytes.Contains(head, []byte(`"traceEvents"`))
}

// A config hands out the values of one JSON object. Keys that nobody asks for are ignored.
// It keeps its first failure, so that callers can read on and check once.
type config struct {
	keys map[string]any
	// defaults are the values that transformers gives the keys which published configs leave out.
	defaults  map[string]any
	defaulted []string // The numbers that were taken from there, as "key = value".
	err       error
}

func parseConfig(text string) (*config, error) {
	var c config
	err := json.Unmarshal([]byte(text), &c.keys)
	if _, isOtherValue := errors.AsType[*json.UnmarshalTypeError](err); isOtherValue {
		return nil, errors.New("it is not a JSON object")
	}
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return nil, fmt.Errorf("it is not valid JSON at line %d: %w", 1+strings.Count(text[:syntax.Offset], "\n"), err)
	}
	return &c, err
}

func (c *config) fail(format string, args ...any) {
	if c.err == nil {
		c.err = fmt.Errorf(format, args...)
	}
}

// value returns a key's value or its default, and whether there is either. A null is nil.
func (c *config) value(key string) (any, bool) {
	if value, ok := c.keys[key]; ok {
		return value, true
	}
	value, ok := c.defaults[key]
	if number, isNumber := value.(int); isNumber {
		if note := fmt.Sprint(key, " = ", number); !slices.Contains(c.defaulted, note) {
			c.defaulted = append(c.defaulted, note)
		}
		return float64(number), true
	}
	return value, ok
}

// has reports whether a key or its default has a value other than null.
func (c *config) has(key string) bool {
	value, _ := c.value(key)
	return value != nil
}

// typed returns a value of one JSON type, or the zero value if the key is missing or null.
func typed[T any](c *config, key, wanted string) T {
	value, _ := c.value(key)
	result, ok := value.(T)
	if !ok && value != nil {
		c.failValue(key, value, wanted)
	}
	return result
}

func (c *config) failValue(key string, value any, wanted string) {
	written, _ := json.Marshal(value) // It came from JSON.
	c.fail("%s is %.40s, but must be %s", key, written, wanted)
}

func (c *config) flag(key string) bool   { return typed[bool](c, key, "true or false") }
func (c *config) text(key string) string { return typed[string](c, key, "a string") }
func (c *config) list(key string) []any  { return typed[[]any](c, key, "a list") }

// object returns an object inside this one. It is empty if there is none, and keeps its failures to itself.
func (c *config) object(key string) *config {
	return &config{keys: typed[map[string]any](c, key, "an object")}
}

func (c *config) texts(key string) (texts []string) {
	for _, item := range c.list(key) {
		text, ok := item.(string)
		if !ok {
			c.failValue("an item of "+key, item, "a string")
		}
		texts = append(texts, text)
	}
	return texts
}

// whole returns a JSON value as a whole number within bounds. After a failure it is the least.
func (c *config) whole(name string, value any, least, most uint64) uint64 {
	number, ok := value.(float64)
	if !ok || number != math.Trunc(number) || number < float64(least) || number > float64(most) {
		c.failValue(name, value, fmt.Sprintf("a whole number from %d to %d", least, most))
		return least
	}
	return uint64(number)
}

// required returns a whole number that must be there.
func (c *config) required(key string, least uint64) uint64 {
	value, ok := c.value(key)
	if !ok {
		c.fail("%s is missing, and a size is never guessed", key)
		return least
	}
	return c.whole(key, value, least, math.MaxUint32)
}

// size returns a number above 0 that must be there.
func (c *config) size(key string) uint64 { return c.required(key, 1) }

// count returns a number that must be there, and may be 0.
func (c *config) count(key string) uint64 { return c.required(key, 0) }

// sizeOr is size for a key whose null has a meaning.
func (c *config) sizeOr(key string, ifNull uint64) uint64 {
	if value, ok := c.value(key); ok && value == nil {
		return ifNull
	}
	return c.size(key)
}

// setting returns a positive number that changes no size, such as the base of the rotary embedding.
// Releases of transformers keep it in different places.
func (c *config) setting(key string, fallback float64) float64 {
	for _, place := range []any{c.keys["rope_parameters"], c.keys["rope_scaling"], c.keys} {
		object, _ := place.(map[string]any)
		if number, _ := object[key].(float64); number > 0 {
			return number
		}
	}
	return fallback
}

// rational writes a setting with few enough digits for a fraction of 64-bit terms.
func rational(setting float64) string { return strconv.FormatFloat(setting, 'g', 7, 64) }
