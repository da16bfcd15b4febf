// Package sandbox runs a SELECT that cannot be trusted, in a child process that sees only the files it is given.
package sandbox

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/gob"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"time"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/relation"
	"veloq-lsp/analysis/internal/store"
	"veloq-lsp/analysis/result"
)

// The limits of a guarded query.
const (
	defaultTimeout = 30 * time.Second
	maxMemory      = 4 << 30 // Or the store's own limit, if that is less.
	maxTextSize    = 64 << 10
	maxReplySize   = 64 << 20
	maxChildren    = 2 // At a time.
)

// children has a token for each child that is running.
var children = make(chan struct{}, maxChildren)

// A Query is a stranger's SELECT, and all that it may see.
type Query struct {
	Files   []string                // The only files that can be opened.
	Tables  map[string]relation.SQL // The views that Text may name. They are trusted, and read nothing but Files.
	Lean    map[string]LeanView     // For some of Tables, a cheaper form.
	Lookups map[string]relation.SQL // Small tables for the views alone. As common tables, they would keep DuckDB from dropping unused columns.
	Text    string
	Limit   int64         // More rows than this are a fault, never a shortened answer.
	Timeout time.Duration // Zero for the default.
}

// Fault is what is wrong with a guarded query.
type Fault int

// The faults.
const (
	Invalid   Fault = iota + 1 // It does not parse, names what is not there, or fails as it runs.
	Forbidden                  // It is more than one SELECT over the given tables.
	TooSlow
	TooLarge // In memory, rows or bytes.
)

// An Error is a fault of a guarded query's text, as opposed to one of the machine or the cache.
type Error struct {
	Fault   Fault
	Message string
}

func (e *Error) Error() string { return e.Message }

func fault(kind Fault, format string, args ...any) *Error {
	return &Error{kind, fmt.Sprintf(format, args...)}
}

// childRequest and childReply travel between a store and its child.
type childRequest struct {
	Files    []string
	Views    map[string]string
	Lean     map[string]sentLeanView
	Lookups  map[string]sentSQL
	Text     string
	Limit    int64
	Timeout  time.Duration
	Memory   int64
	SpillDir string
}

// A sentSQL keeps its values apart from its text: DuckDB takes 30 ms to parse a megabyte of literal.
type sentSQL struct {
	Text string
	Args []any
}

type childReply struct {
	Columns []relation.Column
	Rows    [][]any
	Fault   *Error
	Failure string // What went wrong, if it was not the text's fault.
}

const (
	childVariable = "VELOQ_GUARDED_CHILD"
	// replyMark precedes the reply, since a program that embeds this package may print as it starts.
	replyMark = "\x00veloq reply\n"
)

// Run runs a SELECT that cannot be trusted, and returns its columns and its rows as a Relation holds them.
// A column's unit is told from the end of its name. A fault of the text is a *Error.
//
// No one defence is enough, so there are four: DuckDB is locked to the files, the text runs as the argument
// of query(), its parse tree is checked first, and all this happens in a child process, which can be killed
// where DuckDB ignores cancellation and its own memory limit.
func Run(ctx context.Context, s *store.Store, query Query) ([]relation.Column, [][]any, error) {
	if len(query.Text) > maxTextSize {
		return nil, nil, fault(TooLarge, "the statement is longer than %s", human.Bytes(int64(maxTextSize)))
	}
	request := childRequest{
		Files: query.Files, Text: query.Text, Limit: query.Limit, Lookups: map[string]sentSQL{},
		Timeout: cmp.Or(query.Timeout, defaultTimeout), Memory: min(maxMemory, s.MemoryLimit()),
	}
	var err error
	if request.Views, err = inlineAll(query.Tables); err != nil {
		return nil, nil, err
	}
	request.Lean = map[string]sentLeanView{}
	for name, view := range query.Lean {
		text, err := view.Select.Inlined()
		if err != nil {
			return nil, nil, err
		}
		request.Lean[name] = sentLeanView{text, view.LeftOut}
	}
	for name, rows := range query.Lookups {
		text, args := rows.Prepared()
		request.Lookups[name] = sentSQL{text, args}
	}
	select {
	case children <- struct{}{}:
		defer func() { <-children }()
	case <-ctx.Done():
		return nil, nil, ctx.Err()
	}
	request.SpillDir, _ = s.Cache.Scratch("sql") // Without one, a large sort fails at the memory limit.
	defer os.RemoveAll(request.SpillDir)

	reply, err := runChild(ctx, request)
	switch {
	case err != nil:
		return nil, nil, err
	case reply.Fault != nil:
		return nil, nil, reply.Fault
	case reply.Failure != "":
		return nil, nil, &store.Error{Phase: store.Querying, Err: errors.New(reply.Failure)}
	}
	for i, column := range reply.Columns {
		for _, row := range reply.Rows {
			if text, ok := row[i].(string); ok && column.Type == result.JSON {
				row[i] = jsonCell(text)
			}
		}
	}
	return reply.Columns, reply.Rows, nil
}

func inlineAll(statements map[string]relation.SQL) (texts map[string]string, err error) {
	texts = map[string]string{}
	for name, statement := range statements {
		if texts[name], err = statement.Inlined(); err != nil {
			break
		}
	}
	return texts, err
}

// jsonCell keeps as a string what DuckDB calls JSON and others do not, such as [NaN].
func jsonCell(text string) json.RawMessage {
	if json.Valid([]byte(text)) {
		return json.RawMessage(text)
	}
	quoted, _ := json.Marshal(text)
	return quoted
}

func runChild(ctx context.Context, request childRequest) (reply childReply, err error) {
	self := "/proc/self/exe" // Still this program after an upgrade has replaced its file.
	if runtime.GOOS != "linux" {
		if self, err = os.Executable(); err != nil {
			return reply, &store.Error{Phase: store.Opening, Err: err}
		}
	}
	limited, cancel := context.WithTimeout(ctx, request.Timeout)
	defer cancel()
	child := exec.CommandContext(limited, self)
	var stderr bytes.Buffer
	child.Args, child.Env, child.Dir, child.Stderr = []string{os.Args[0]}, append(os.Environ(), childVariable+"=1"), request.SpillDir, &stderr
	// The child's input stays open until it has ended: the end of its input tells it that this process has died.
	stdin, inErr := child.StdinPipe()
	stdout, outErr := child.StdoutPipe()
	if err = errors.Join(inErr, outErr); err == nil {
		err = child.Start()
	}
	if err != nil {
		return reply, cmp.Or[error](ctx.Err(), &store.Error{Phase: store.Opening, Err: err})
	}
	if err = gob.NewEncoder(stdin).Encode(request); err == nil {
		err = readReply(stdout, &reply)
	}
	late := limited.Err() != nil
	cancel()
	ended := child.Wait()
	switch {
	case err == nil:
		return reply, nil
	case ctx.Err() != nil:
		return reply, ctx.Err()
	case late:
		return reply, fault(TooSlow, "the statement was stopped after %v", request.Timeout)
	case outOfMemory(stderr.String()):
		return reply, memoryFault(request)
	}
	firstLine, _, _ := strings.Cut(stderr.String(), "\n")
	return reply, &store.Error{Phase: store.Querying, Err: fmt.Errorf("its process ended with %w: %s", ended, firstLine)}
}

func readReply(from io.Reader, reply *childReply) error {
	buffered := bufio.NewReader(from)
	for {
		line, err := buffered.ReadString('\n')
		if err != nil {
			return err
		}
		if strings.HasSuffix(line, replyMark) {
			return gob.NewDecoder(buffered).Decode(reply)
		}
	}
}

// outOfMemory recognises how DuckDB, C++ and Go each say that an allocation failed.
func outOfMemory(message string) bool {
	message = strings.ToLower(message)
	for _, sign := range []string{"out of memory", "bad_alloc", "allocation failure", "failed to allocate", "cannot allocate", "pthread_create failed"} {
		if strings.Contains(message, sign) {
			return true
		}
	}
	return false
}

func memoryFault(request childRequest) *Error {
	return fault(TooLarge, "the statement needs more than %s of memory", human.Bytes(request.Memory))
}
