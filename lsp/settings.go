package lsp

import (
	"fmt"
	"math"

	"github.com/dustin/go-humanize"
	"github.com/go-json-experiment/json/jsontext"
	"go.lsp.dev/protocol"

	"veloq-lsp/analysis"
)

// settings are a client's initializationOptions.
type settings struct {
	analysis.Options
	codeLens bool
}

func parseSettings(options jsontext.Value) (settings, error) {
	// Lua has one empty table, so Neovim sends no options as an empty array.
	if len(options) == 0 || string(options) == "[]" {
		return settings{}, nil
	}
	var given struct {
		Untrusted   bool   `json:"untrusted"`
		CacheDir    string `json:"cacheDir"`
		CacheSize   string `json:"cacheSize"`
		MemoryLimit string `json:"memoryLimit"`
		NsysPath    string `json:"nsysPath"`
		CodeLens    bool   `json:"codeLens"`
	}
	err := protocol.Unmarshal(options, &given)
	if err != nil {
		return settings{}, err
	}
	s := settings{Options: analysis.Options{Untrusted: given.Untrusted, CacheDir: given.CacheDir, NsysPath: given.NsysPath}, codeLens: given.CodeLens}
	if s.CacheSize, err = parseSize("cacheSize", given.CacheSize); err != nil {
		return settings{}, err
	}
	s.MemoryLimit, err = parseSize("memoryLimit", given.MemoryLimit)
	return s, err
}

// parseSize returns 0, the default, for an empty text.
func parseSize(setting, text string) (int64, error) {
	if text == "" {
		return 0, nil
	}
	size, err := humanize.ParseBytes(text)
	if err != nil || size > math.MaxInt64 {
		return 0, fmt.Errorf("%s: %q is not a size, such as 512MiB or 8GiB", setting, text)
	}
	return int64(size), nil
}
