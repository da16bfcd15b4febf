// Package jsonout writes JSON as VeloQ does, for envelopes and the reports that stand beside them.
package jsonout

import (
	"encoding/json"
	"io"
	"math"
	"strconv"
	"strings"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"

	"veloq-lsp/diagnostics"
)

// A Member is one field of an [Object].
type Member struct {
	Name  string
	Value any
}

// An Object is a JSON object whose fields keep their order.
type Object []Member

// MarshalJSON implements json.Marshaler.
func (o Object) MarshalJSON() ([]byte, error) { return Compact(o) }

// jsonOptions are encoding/json's rules, but for what VeloQ writes differently.
var jsonOptions = jsonv2.JoinOptions(
	jsonv1.DefaultOptionsV1(),
	jsontext.EscapeForHTML(false),
	jsontext.PreserveRawStrings(false),
	jsonv2.WithMarshalers(jsonv2.JoinMarshalers(
		jsonv2.MarshalToFunc(marshalObject),
		jsonv2.MarshalFunc(func(f float64) ([]byte, error) { return []byte(formatFloat(f)), nil }),
		jsonv2.MarshalFunc(func(n json.Number) ([]byte, error) { return []byte(n), nil }),
	)),
)

func marshalObject(encoder *jsontext.Encoder, object Object) error {
	if err := encoder.WriteToken(jsontext.BeginObject); err != nil {
		return err
	}
	for _, member := range object {
		if err := encoder.WriteToken(jsontext.String(member.Name)); err != nil {
			return err
		}
		if err := jsonv2.MarshalEncode(encoder, member.Value); err != nil {
			return err
		}
	}
	return encoder.WriteToken(jsontext.EndObject)
}

// formatFloat keeps a fraction on a whole number, so that readers take the field for a float in every row.
func formatFloat(f float64) string {
	if math.IsNaN(f) || math.IsInf(f, 0) {
		return "null"
	}
	if size := math.Abs(f); size >= 1e16 || size != 0 && size < 1e-5 {
		return strconv.FormatFloat(f, 'e', -1, 64)
	}
	text := strconv.FormatFloat(f, 'f', -1, 64)
	if !strings.Contains(text, ".") {
		text += ".0"
	}
	return text
}

func marshal(value any, options ...jsonv2.Options) ([]byte, error) {
	data, err := jsonv2.Marshal(value, append([]jsonv2.Options{jsonOptions}, options...)...)
	return diagnostics.PrintableJSON(data), err
}

// Write writes one JSON document in the envelope's manner: indented by two spaces, with a final newline,
// with a fraction on whole floats, and with <, > and & as they are.
func Write(w io.Writer, value any) error {
	data, err := marshal(value, jsontext.WithIndent("  "))
	if err == nil {
		_, err = w.Write(append(data, '\n'))
	}
	return err
}

// Compact returns what [Write] writes, on one line and without a final newline.
func Compact(value any) ([]byte, error) { return marshal(value) }
