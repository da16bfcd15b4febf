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
	"strings"
)

// maxWalked is the most entries that one folder's walk looks at.
const maxWalked = 200_000

// walk yields the files under root in lexical order, and the faults that it meets. It does not enter
// hidden folders, node_modules or links to folders, and gives up after limit entries.
func walk(ctx context.Context, root string, limit int) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		entries := 0
		// The separator makes a root that is itself a link count as its folder.
		start := root + string(filepath.Separator)
		err := filepath.WalkDir(start, func(path string, entry fs.DirEntry, err error) error {
			if entries++; entries > limit {
				return fmt.Errorf("%s holds more than %d files and folders; name the ones to check", root, limit)
			}
			switch {
			case ctx.Err() != nil:
				return ctx.Err()
			case err == nil && path != start && (strings.HasPrefix(entry.Name(), ".") || entry.Name() == "node_modules") && entry.IsDir():
				return fs.SkipDir
			case (err != nil || !entry.IsDir()) && !yield(path, err):
				return fs.SkipAll
			}
			return nil
		})
		if err != nil {
			yield(root, err)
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
	temporary, err := os.CreateTemp(filepath.Dir(path), ".veloq-fix-*")
	if err != nil {
		return err
	}
	defer os.Remove(temporary.Name()) // Nothing has that name after the rename.
	_, err = temporary.Write(after)
	if err = errors.Join(err, temporary.Chmod(info.Mode()), temporary.Sync(), temporary.Close()); err != nil {
		return err
	}
	if now, err := os.ReadFile(path); err != nil {
		return err
	} else if !bytes.Equal(now, before) {
		return errors.New("the file changed while it was being checked")
	}
	return os.Rename(temporary.Name(), path)
}

// fileError drops the name of the system call from an error about a file.
func fileError(err error) error {
	if cause, ok := err.(*fs.PathError); ok { //nolint:errorlint // One that is wrapped has been worded already.
		return fmt.Errorf("%s: %w", cause.Path, cause.Err)
	}
	return err
}
