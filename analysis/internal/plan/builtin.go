package plan

import (
	"embed"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"veloq-lsp/analysis/internal/document"
	"veloq-lsp/analysis/internal/plan/resolve"
)

// builtinPrefix starts an include that names a catalog of the program's own, such as builtin:cuda.
const builtinPrefix = "builtin:"

const catalogSuffix = ".veloq-catalog.yaml"

//go:embed catalogs/*.veloq-catalog.yaml
var builtinFiles embed.FS

// builtins are the built-in catalogs. Plans use the texts inside the program. Each also has a copy on disk,
// so that any editor can open it at a definition. It is safe for concurrent use.
type builtins struct {
	files map[string]*file // By name.
	saves bool
}

// newBuiltins returns the catalogs, whose copies go below dir. If that is empty, they have none.
func newBuiltins(dir string) *builtins {
	b := &builtins{files: map[string]*file{}, saves: dir != ""}
	entries, _ := builtinFiles.ReadDir("catalogs") // What is embedded can be read.
	for _, entry := range entries {
		text, _ := fs.ReadFile(builtinFiles, "catalogs/"+entry.Name())
		// Several releases may share the folder, so each text has a folder of its own.
		path := filepath.Join(dir, resolve.Digest(string(text))[:12], entry.Name())
		b.files[strings.TrimSuffix(entry.Name(), catalogSuffix)] = parseFile(document.File{Path: path, Text: string(text)}, false)
	}
	return b
}

// unsavedBuiltins serve the plans that no editor shows.
var unsavedBuiltins = sync.OnceValue(func() *builtins { return newBuiltins("") })

// save writes the copy of a catalog, unless it is there. Only navigation needs the copy, so a failure is no error.
func (b *builtins) save(f *file) {
	if saved, err := os.ReadFile(f.path); !b.saves || err == nil && string(saved) == f.tree.Text {
		return
	}
	if os.MkdirAll(filepath.Dir(f.path), 0o700) == nil {
		_ = os.Remove(f.path)
		_ = os.WriteFile(f.path, []byte(f.tree.Text), 0o444) // An edit would change no plan, so editors should not invite one.
	}
}
