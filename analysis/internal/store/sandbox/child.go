package sandbox

import (
	"bufio"
	"context"
	"database/sql"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"os"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/duckdb/duckdb-go/v2"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/relation"
	"veloq-lsp/analysis/internal/store"
	"veloq-lsp/analysis/result"
)

// The child is entered here rather than from a command, so that any program with this package in it can be one:
// a test, or someone else's use of the library.
func init() {
	if os.Getenv(childVariable) == "" {
		return
	}
	var request childRequest
	if err := gob.NewDecoder(os.Stdin).Decode(&request); err != nil {
		fmt.Fprintf(os.Stderr, "%s is set, but no query came: %v\n", childVariable, err)
		os.Exit(2)
	}
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin)
		os.Exit(1) // The parent has died.
	}()
	time.AfterFunc(2*request.Timeout, func() { os.Exit(1) }) // The parent is suspended.

	var reply childReply
	if err := request.answer(context.Background(), &reply); err != nil {
		reply = childReply{}
		if !errors.As(err, &reply.Fault) {
			reply.Failure = err.Error()
		}
	}
	out := bufio.NewWriter(os.Stdout)
	_, _ = out.WriteString(replyMark) // Flush reports a failure.
	if err := errors.Join(gob.NewEncoder(out).Encode(reply), out.Flush()); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}

// answer runs in the child, whose end frees all that it opens.
func (r childRequest) answer(ctx context.Context, reply *childReply) error {
	conn, err := r.lockedConnection(ctx)
	if err != nil {
		return err
	}
	if err := limitMemory(r.Memory); err != nil {
		return err
	}
	if strings.Contains(r.Text, "\x00") {
		return fault(Invalid, "the statement has a NUL character")
	}
	r.Text = strings.ToValidUTF8(r.Text, "\uFFFD")
	var statement any
	err = store.EachOn(ctx, conn, relation.Q("SELECT json_serialize_sql(?::VARCHAR)::VARCHAR", r.Text), func(row []any) (err error) {
		statement, err = checkTree(row[0].(string), slices.Sorted(maps.Keys(r.Views)))
		return err
	})
	if err != nil {
		return r.explain(err)
	}
	if err := r.createViews(ctx, conn, mentionsIn(statement)); err != nil {
		return err
	}
	return r.explain(r.fetch(ctx, conn, reply))
}

// createViews makes the views that a statement names, each in the leanest form that serves it.
func (r childRequest) createViews(ctx context.Context, conn *sql.Conn, statement *mentions) error {
	for name, view := range r.Views {
		if !statement.names[foldName(name)] {
			continue
		}
		if lean, ok := r.Lean[name]; ok && !statement.mayRead(lean.LeftOut) {
			view = lean.Text
		}
		create := relation.Q("CREATE TEMP VIEW ? AS ?", relation.Ident(name), relation.FromPrepared(view, nil))
		if err := store.EachOn(ctx, conn, create, func([]any) error { return nil }); err != nil {
			return err
		}
	}
	return nil
}

// lockedConnection opens a DuckDB that has the lookups, can open only the files, and whose settings cannot be changed.
func (r childRequest) lockedConnection(ctx context.Context) (*sql.Conn, error) {
	// DuckDB's limit covers only its large buffers, so it gets half. Each thread's stack counts against the whole.
	connector, err := duckdb.NewConnector(fmt.Sprintf("%s&threads=%d", store.DSN(r.Memory/2, r.SpillDir), min(runtime.NumCPU(), 8)), nil)
	if err != nil {
		return nil, err
	}
	conn, err := sql.OpenDB(connector).Conn(ctx)
	if err != nil {
		return nil, err
	}
	var allowed []relation.SQL
	for _, path := range r.Files {
		// A path is checked both as the glob that Parquet makes of it, and as the file that this matches.
		allowed = append(allowed, relation.Quote(path), relation.Quote(relation.EscapeGlob(path)))
	}
	statements := []relation.SQL{
		relation.Q("SET allowed_paths = [?]::VARCHAR[]", relation.Join(", ", allowed...)),
		relation.Q("SET enable_external_access = false"),
		relation.Q("SET lock_configuration = true"),
	}
	for name, rows := range r.Lookups {
		statements = append(statements, relation.Q("CREATE TEMP TABLE ? AS ?", relation.Ident(name), relation.FromPrepared(rows.Text, rows.Args)))
	}
	for _, statement := range statements {
		if err := store.EachOn(ctx, conn, statement, func([]any) error { return nil }); err != nil {
			return nil, err
		}
	}
	return conn, nil
}

// fetch runs the text. It is only ever an argument of query(), which refuses all but one SELECT;
// the driver would run each statement of a text while preparing it.
func (r childRequest) fetch(ctx context.Context, conn *sql.Conn, reply *childReply) error {
	rows := relation.Q("query(?)", relation.Quote(r.Text))
	var casts []relation.SQL
	err := store.EachOn(ctx, conn, relation.Q("DESCRIBE SELECT * FROM ?", rows), func(row []any) error {
		column, cast := describe(row[0].(string), row[1].(string))
		for slices.ContainsFunc(reply.Columns, func(other relation.Column) bool { return strings.EqualFold(other.Name, column.Name) }) {
			column.Name += "_"
		}
		reply.Columns = append(reply.Columns, column)
		casts = append(casts, relation.Q(cast, relation.Q(fmt.Sprint("#", len(reply.Columns)))))
		return nil
	})
	if err != nil {
		return err
	}
	size := 0
	// The driver holds a whole result in memory, so the limit has to be in the statement.
	return store.EachOn(ctx, conn, relation.Q("SELECT ? FROM ? LIMIT ?", relation.Join(", ", casts...), rows, r.Limit+1), func(row []any) error {
		row = slices.Clone(row)
		for i, cell := range row {
			text, _ := cell.(string)
			size += 8 + len(text)
			if f, ok := cell.(float64); ok && (math.IsNaN(f) || math.IsInf(f, 0)) {
				row[i] = nil
			}
		}
		switch reply.Rows = append(reply.Rows, row); {
		case int64(len(reply.Rows)) > r.Limit:
			return fault(TooLarge, "the statement gives more than %s", human.Plural(r.Limit, "row"))
		case size > maxReplySize:
			return fault(TooLarge, "the statement gives more than %s", human.Bytes(int64(maxReplySize)))
		}
		return nil
	})
}

// nameCleaner takes out what has a meaning in a column's name: a dot nests it, and # marks the query engine's own.
var nameCleaner = strings.NewReplacer(".", "_", "#", "_")

// describe returns the column for one of a SELECT's, and the expression that gives it a plain type.
func describe(name, sqlType string) (column relation.Column, cast string) {
	column = relation.Col(nameCleaner.Replace(name), result.Number, "")
	column.Nullable = true
	base, _, _ := strings.Cut(sqlType, "(")
	switch {
	case strings.HasSuffix(sqlType, "]") || slices.Contains([]string{"STRUCT", "MAP", "JSON"}, base):
		column.Type = result.JSON
		return column, "to_json(?)::VARCHAR"
	case base == "BOOLEAN":
		column.Type = result.Boolean
		return column, "?"
	case slices.Contains([]string{"FLOAT", "DOUBLE", "DECIMAL"}, base):
		column.Float, cast = true, "?::DOUBLE"
	case strings.HasSuffix(base, "INT") || strings.HasSuffix(base, "INTEGER"):
		cast = "?::BIGINT"
	default:
		column.Type = result.Text
		return column, "?::VARCHAR"
	}
	switch {
	case strings.HasSuffix(name, "_ns"):
		column.Type = result.Duration
	case strings.HasSuffix(name, "bytes"):
		column.Type = result.Bytes
	case strings.HasSuffix(name, "_pct"):
		column.Type, column.Float, cast = result.Percent, true, "?::DOUBLE"
	}
	return column, cast
}

// explain tells a fault of the text from a failure to read the cache.
func (r childRequest) explain(err error) error {
	failed, ok := errors.AsType[*duckdb.Error](err)
	switch {
	case !ok || failed.Type == duckdb.ErrorTypeIO:
		return err
	case failed.Type == duckdb.ErrorTypeOutOfMemory || outOfMemory(failed.Msg):
		return memoryFault(r)
	case failed.Type == duckdb.ErrorTypePermission:
		return fault(Forbidden, "the statement may read only its tables")
	}
	message, _, _ := strings.Cut(failed.Msg, "\n\nLINE ") // What follows quotes the wrapping statement.
	return fault(Invalid, "%s", human.Cut(strings.Join(strings.Fields(message), " "), 500))
}
