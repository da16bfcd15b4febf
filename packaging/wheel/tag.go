package main

import (
	"bytes"
	"debug/elf"
	"fmt"
	"slices"
	"strings"
)

var platformTags = map[string]string{
	"linux-amd64":   "linux_x86_64",
	"linux-arm64":   "linux_aarch64",
	"darwin-amd64":  "macosx_12_0_x86_64",
	"darwin-arm64":  "macosx_12_0_arm64",
	"windows-amd64": "win_amd64",
}

// platformTag returns the tag by which pip knows where a program runs.
// A Linux program gets the portable tag only if what it asks of the system bears that out.
func platformTag(platform string, program []byte) (string, error) {
	tag, known := platformTags[platform]
	if !known {
		return "", fmt.Errorf("there is no wheel for %s", platform)
	}
	machine, isLinux := strings.CutPrefix(tag, "linux_")
	if !isLinux {
		return tag, nil
	}
	file, err := elf.NewFile(bytes.NewReader(program))
	if err != nil {
		return "", err
	}
	libraries, err := file.ImportedLibraries()
	if err != nil {
		return "", err
	}
	symbols, err := file.ImportedSymbols()
	if err != nil {
		return "", err
	}
	if needsOnlyOldGlibc(libraries, symbols) {
		tag = fmt.Sprintf("manylinux_2_%d_%s", oldestGlibcMinor, machine)
	}
	return tag, nil
}

// oldestGlibcMinor is that of glibc 2.28, which RHEL 8 has.
const oldestGlibcMinor = 28

var glibcLibraries = []string{"libc", "libm", "libdl", "libpthread", "libresolv", "librt", "ld-linux-x86-64", "ld-linux-aarch64"}

func needsOnlyOldGlibc(libraries []string, symbols []elf.ImportedSymbol) bool {
	for _, library := range libraries {
		if name, _, _ := strings.Cut(library, ".so"); !slices.Contains(glibcLibraries, name) {
			return false
		}
	}
	for _, symbol := range symbols {
		var minor int
		if _, err := fmt.Sscanf(symbol.Version, "GLIBC_2.%d", &minor); err == nil && minor > oldestGlibcMinor {
			return false
		}
	}
	return true
}
