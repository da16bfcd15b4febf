package analysis

import (
	"testing"

	"veloq-lsp/internal/bug"
)

func TestMain(m *testing.M) { bug.Main(m) }
