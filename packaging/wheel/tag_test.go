package main

import (
	"debug/elf"
	"testing"
)

func TestOnlyAPortableProgramIsCalledSo(t *testing.T) {
	for _, c := range []struct {
		library, version string
		want             bool
	}{
		{"libc.so.6", "GLIBC_2.2.5", true},
		{"libm.so.6", "GLIBC_2.28", true},
		{"libc.so.6", "GLIBC_2.3", true},
		{"libm.so.6", "GLIBC_2.29", false},
		{"libstdc++.so.6", "GLIBCXX_3.4", false},
	} {
		if got := needsOnlyOldGlibc([]string{c.library}, []elf.ImportedSymbol{{Version: c.version}}); got != c.want {
			t.Errorf("a program that needs %s of %s: got %t", c.version, c.library, got)
		}
	}
}
