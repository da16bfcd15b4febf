package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"

	"github.com/moby/sys/atomicwriter"

	"veloq-lsp/internal/folder"
)

// maxWalked is the most entries that one folder's walk looks at.
const maxWalked = 200_000

// walk yields the files under root in lexical order, and before them the faults that it meets. It gives up after limit entries.
func walk(ctx context.Context, root string, limit int) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		var files []string
		for path, err := range folder.Walk(ctx, []string{root}, folder.Limits{Entries: limit, PerFolder: limit, Depth: limit}) {
			if errors.Is(err, folder.ErrTooMany) {
				err = fmt.Errorf("%s holds more than %d files and folders; name the ones to check", root, limit)
			}
			if err == nil {
				files = append(files, path)
			} else if !yield(path, err) {
				return
			}
		}
		slices.Sort(files)
		for _, path := range files {
			if !yield(path, nil) {
				return
			}
		}
	}
}

// createFile writes a file that must not exist yet, with its folders. It leaves no part of one behind.
func createFile(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	if err = errors.Join(err, file.Close()); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	return nil
}

// replaceFile changes a file from before to after in one step, keeping its mode and any link to it.
// It refuses if the file is read-only, or no longer holds before.
func replaceFile(path string, before, after []byte) (err error) {
	if path, err = filepath.EvalSymlinks(path); err != nil {
		return err
	}
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	if info.Mode().Perm()&0o222 == 0 {
		return errors.New("the file is read-only")
	}
	if now, err := os.ReadFile(path); err != nil {
		return err
	} else if !bytes.Equal(now, before) {
		return errors.New("the file changed while it was being checked")
	}
	return atomicwriter.WriteFile(path, after, info.Mode())
}

// fileError drops the name of the system call from an error about a file.
func fileError(err error) error {
	if cause, ok := err.(*fs.PathError); ok { //nolint:errorlint // One that is wrapped has been worded already.
		return fmt.Errorf("%s: %w", cause.Path, cause.Err)
	}
	return err
}
