package ingest

import (
	_ "embed"
	"regexp"
	"strings"
)

//go:embed installed.txt
var installedList string

// installedModules holds the names of installed.txt. The profiler cuts the folders of sys.path from a frame's file,
// site-packages among them, so a file's top-level module is often all that tells an installed one.
var installedModules = func() map[string]bool {
	modules := map[string]bool{}
	for line := range strings.Lines(installedList) {
		names, _, _ := strings.Cut(line, "#")
		for name := range strings.FieldsSeq(names) {
			modules[name] = true
		}
	}
	return modules
}()

// installedFolder matches the whole paths of installed packages, of the standard library, of PyTorch and Triton when they
// were built from source, and of the code that Inductor generates.
var installedFolder = regexp.MustCompile(`(?i)(^|/)(site|dist)-packages/|/lib(64)?/python\d|/python\d+/lib/|/pytorch/torch/|/python/triton/|/torchinductor_|/torch_compile_cache/`)

// isUserFrame reports whether a frame, named like "pkg/file.py(23): forward", is in the user's own code.
func isUserFrame(name string) bool {
	end := strings.LastIndex(name, "): ")
	if end < 0 || name[0] == '<' {
		return strings.HasPrefix(name, "<ipython-input-") // A notebook's cell is the user's. Other frames without a file are built in.
	}
	file := strings.ReplaceAll(name[:max(strings.LastIndexByte(name[:end], '('), 0)], `\`, "/")
	module, _, _ := strings.Cut(file, "/")
	return file != "" && !installedModules[strings.TrimSuffix(module, ".py")] && !installedFolder.MatchString(file)
}
