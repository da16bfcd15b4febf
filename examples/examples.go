// Package examples holds the example folders, so that the binary can write them anywhere.
package examples

import "embed"

// Files has a folder for each example. The files at its top level belong to none.
//
//go:embed *
var Files embed.FS
