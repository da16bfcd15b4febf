package relation

import (
	"fmt"
	"reflect"
	"strconv"
	"strings"
)

// SQL is a piece of a statement together with the values that it binds. The zero value is empty.
// Text from users and traces only ever enters one as a bound value or a quoted identifier.
type SQL struct {
	text string // Has a placeholder for each of args.
	args []any
}

// placeholder stands for a bound value. Unlike a question mark, it cannot be part of a quoted name or path.
const placeholder = "\x00"

// Q builds SQL from trusted text. Each ? takes the next argument: SQL is spliced in,
// a signed integer, a byte or a []int64 (comma-separated; NULL if empty) is written out, and anything else is bound.
func Q(text string, args ...any) SQL {
	pieces := strings.Split(text, "?")
	if len(pieces) != len(args)+1 {
		panic(fmt.Sprintf("%d arguments for %q", len(args), text))
	}
	var out strings.Builder
	var bound []any
	for i, arg := range args {
		out.WriteString(pieces[i])
		switch arg := arg.(type) {
		case SQL:
			out.WriteString(arg.text)
			bound = append(bound, arg.args...)
		case []int64:
			writeList(&out, arg)
		default:
			if value := reflect.ValueOf(arg); value.CanInt() || value.Kind() == reflect.Uint8 {
				// The space keeps a minus in the text and a negative number from starting a comment.
				fmt.Fprintf(&out, " %d", arg)
			} else {
				out.WriteString(placeholder)
				bound = append(bound, arg)
			}
		}
	}
	out.WriteString(pieces[len(args)])
	return SQL{out.String(), bound}
}

func writeList(out *strings.Builder, list []int64) {
	if len(list) == 0 {
		out.WriteString("NULL")
	}
	for i, n := range list {
		if i > 0 {
			out.WriteByte(',')
		}
		out.WriteString(strconv.FormatInt(n, 10))
	}
}

// Ident returns a quoted identifier.
func Ident(name string) SQL { return SQL{text: `"` + identEscaper.Replace(name) + `"`} }

var identEscaper = strings.NewReplacer(`"`, `""`, placeholder, "\uFFFD")

var globEscaper = strings.NewReplacer("[", "[[]", "*", "[*]", "?", "[?]")

// EscapeGlob returns the glob that matches only this path. DuckDB takes every path as a glob.
func EscapeGlob(path string) string { return globEscaper.Replace(path) }

// Parquet returns the table function that reads the files, in which file_index is a file's place in paths.
// A file that has vanished is an error, never a missing part of the answer.
func Parquet(paths []string) SQL {
	literals := make([]SQL, len(paths))
	for i, path := range paths {
		literals[i] = Quote(EscapeGlob(path))
	}
	// Without the option, a folder named rank=3 would replace the column rank.
	return Q("read_parquet([?], hive_partitioning = false)", Join(", ", literals...))
}

// Quote returns a string literal, for the places where DuckDB takes no parameter or is slower with one.
func Quote(text string) SQL {
	// A NUL would end the statement.
	escaped := strings.ReplaceAll(text, "'", "''")
	if strings.Contains(text, "\x00") {
		return SQL{text: "concat('" + strings.ReplaceAll(escaped, "\x00", "', chr(0), '") + "')"}
	}
	return SQL{text: "'" + escaped + "'"}
}

// Prepared returns the text and the values to hand to the driver.
func (s SQL) Prepared() (text string, args []any) {
	return strings.ReplaceAll(s.text, placeholder, "?"), s.args
}

// FromPrepared returns the SQL of a text and values that Prepared or Inlined gave, perhaps in another process.
// It can be run, but not inlined.
func FromPrepared(text string, args []any) SQL { return SQL{text, args} }

// Inlined returns s with its values written out, for a view, which cannot have parameters.
func (s SQL) Inlined() (string, error) {
	pieces := strings.Split(s.text, placeholder)
	var out strings.Builder
	for i, arg := range s.args {
		value, err := literal(reflect.ValueOf(arg))
		if err != nil {
			return "", err
		}
		out.WriteString(pieces[i] + "(" + value.text + ")")
	}
	return out.String() + pieces[len(s.args)], nil
}

func literal(v reflect.Value) (SQL, error) {
	switch {
	case !v.IsValid():
		return Q("NULL"), nil
	case v.Kind() == reflect.String:
		return Quote(strings.ToValidUTF8(v.String(), "\uFFFD")), nil
	case v.Kind() == reflect.Bool:
		return Q(strconv.FormatBool(v.Bool())), nil
	case v.CanInt():
		return Q("?", v.Int()), nil
	case v.CanUint():
		return Q(strconv.FormatUint(v.Uint(), 10) + "::UBIGINT"), nil
	case v.CanFloat():
		return Q("?::DOUBLE", Quote(strconv.FormatFloat(v.Float(), 'g', -1, 64))), nil
	case v.Kind() == reflect.Slice && v.Type().Elem().Kind() != reflect.Uint8:
		items := make([]SQL, v.Len())
		for i := range items {
			var err error
			if items[i], err = literal(reflect.ValueOf(v.Index(i).Interface())); err != nil {
				return SQL{}, err
			}
		}
		return Q("[?]", Join(", ", items...)), nil
	}
	return SQL{}, fmt.Errorf("a %s cannot be written as SQL", v.Type())
}

// Join joins the pieces that are not empty.
func Join(separator string, pieces ...SQL) SQL {
	var texts []string
	var args []any
	for _, piece := range pieces {
		if !piece.Empty() {
			texts, args = append(texts, piece.text), append(args, piece.args...)
		}
	}
	return SQL{strings.Join(texts, separator), args}
}

// And returns the conjunction of the conditions that are not empty: true if there are none.
func And(conditions ...SQL) SQL {
	if all := Join(") AND (", conditions...); !all.Empty() {
		return Q("((?))", all)
	}
	return Q("true")
}

// Empty reports whether s has no text.
func (s SQL) Empty() bool { return s.text == "" }

// In returns the condition that a column has one of the values.
func In(column string, values []int64) SQL {
	const few = 5
	switch {
	case len(values) == 0:
		return Q("false")
	case len(values) > few: // Inside a larger expression DuckDB compares each row with each item of a list, but hashes a subquery.
		return Q("? IN (SELECT unnest([?]::BIGINT[]))", Q(column), values)
	}
	return Q("? IN (?)", Q(column), values)
}

// EnumText returns the expression for the text that a number stands for, which is its index in texts.
func EnumText(number SQL, texts []string) SQL {
	list := make([]SQL, len(texts))
	for i, text := range texts {
		list[i] = Q("?::VARCHAR", text)
	}
	return Q("[?][? + 1]", Join(", ", list...), number)
}
