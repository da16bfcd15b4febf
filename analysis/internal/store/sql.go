package store

import (
	"fmt"
	"strconv"
	"strings"
)

// SQL is a piece of a statement together with the values that it binds. The zero value is empty.
// Text from users and traces only ever enters one as a bound value or a quoted identifier.
type SQL struct {
	text string
	args []any
}

// Q builds SQL from trusted text. Each ? takes the next argument: SQL is spliced in,
// an integer or a []int64 (comma-separated; NULL if empty) is written out, and anything else is bound.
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
		case int, int32, int64:
			// The space keeps a minus in the text and a negative number from starting a comment.
			fmt.Fprintf(&out, " %d", arg)
		case []int64:
			writeList(&out, arg)
		default:
			out.WriteByte('?')
			bound = append(bound, arg)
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
func Ident(name string) SQL { return SQL{text: `"` + strings.ReplaceAll(name, `"`, `""`) + `"`} }

var globEscaper = strings.NewReplacer("[", "[[]", "*", "[*]", "?", "[?]")

// Parquet returns the table function that reads the files, in which file_index is a file's place in paths.
// A file that has vanished is an error, never a missing part of the answer.
func Parquet(paths []string) SQL {
	literals := make([]SQL, len(paths))
	for i, path := range paths {
		literals[i] = quote(globEscaper.Replace(path))
	}
	// Without the option, a folder named rank=3 would replace the column rank.
	return Q("read_parquet([?], hive_partitioning = false)", Join(", ", literals...))
}

// quote returns a string literal, for the places where DuckDB takes no parameter or is slower with one.
func quote(text string) SQL {
	if before, after, found := strings.Cut(text, "\x00"); found { // It would end the statement.
		return Q("(? || chr(0) || ?)", quote(before), quote(after))
	}
	return SQL{text: "'" + strings.ReplaceAll(text, "'", "''") + "'"}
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
