package testenv

import (
	"os"
	"testing"
)

// PyTorch returns the path of a Python that has PyTorch, which the variable VELOQ_TEST_PYTHON names. .ci/run installs one.
func PyTorch(t testing.TB) string {
	t.Helper()
	python := os.Getenv("VELOQ_TEST_PYTHON")
	if python == "" {
		Missing(t, "a Python with PyTorch, named by VELOQ_TEST_PYTHON")
	}
	return python
}
