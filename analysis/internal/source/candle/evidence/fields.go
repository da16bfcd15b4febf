package evidence

import (
	"reflect"
	"strings"
	"sync"
)

// A field is how one member of an object is read.
type field struct {
	name     string
	item     bool // It stands for the items of the member with that name.
	index    []int
	required bool
	scalar   bool
	fallback string
	choices  []string
}

var fieldCache sync.Map // From reflect.Type to []field.

func fieldsOf(t reflect.Type) []field {
	if cached, ok := fieldCache.Load(t); ok {
		return cached.([]field)
	}
	var fields []field
	for _, member := range reflect.VisibleFields(t) {
		name, _, _ := strings.Cut(member.Tag.Get("json"), ",")
		if name == "" || name == "-" {
			continue
		}
		kind := member.Type.Kind()
		fallback, optional := member.Tag.Lookup("default")
		f := field{
			name: name, index: member.Index, fallback: fallback,
			required: !optional && kind != reflect.Pointer,
			scalar:   kind != reflect.Struct && kind != reflect.Slice && kind != reflect.Map,
		}
		if words := member.Tag.Get("enum"); words != "" {
			f.choices = strings.Fields(words)
		} else if enum, ok := reflect.Zero(member.Type).Interface().(interface{ Choices() []string }); ok {
			f.choices = enum.Choices()
		}
		fields = append(fields, f)
	}
	fieldCache.Store(t, fields)
	return fields
}
