package lowering

import (
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"veloq-lsp/analysis/result"
	"veloq-lsp/diagnostics"
)

// A stack is the frames of the model, outermost first, and then one for each pass that touched the node, oldest first.
type stack []frame

type frame struct {
	Role     role   `json:"role"`
	File     string `json:"file"`
	Line     int    `json:"line"`
	Function string `json:"function"`
	Source   string `json:"source,omitempty"` // The line's code at the time of the export.

	at diagnostics.Span
}

// A role says whose code a frame is in.
type role string

const (
	userRole    role = "user"
	libraryRole role = "library"
	passRole    role = "pass"
)

// unnamedPass stands for a pass that left only the frame of its base class.
const unnamedPass = "(unnamed)"

var (
	framePattern = regexp.MustCompile(`^\s*File "(.*)", line (\d+), in (.+?)\s*$`)

	// A folder named torch or executorch is not enough: people keep their models in checkouts of those names.
	libraryPath = regexp.MustCompile(`(site|dist)-packages/(torch|torchao|executorch/(backends|exir|extension|devtools))/` +
		`|(^|/)torch/((_\w+|ao|amp|autograd|cuda|distributed|export|fx|jit|nested|nn|utils)/|(_\w+|functional|library|overrides)\.py$)` +
		`|(^|/)torchao/quantization/|(^|/)executorch/(exir/|backends/arm/(tosa/|operators/|quantizer/|\w+\.py$))|^<eval_with_key>`)
	passPath = regexp.MustCompile(`(^|/)(backends/(\w+/_passes|transforms)|exir/passes|torch/fx/passes)/|(^|/)exir/pass_base\.py$`)
)

// parseStack reads the lines of a traceback. Of a statement that spans lines it keeps the first.
func parseStack(lines []text) (s stack) {
	afterBlank := false
	for i := 0; i < len(lines); i++ {
		m := framePattern.FindStringSubmatch(lines[i].v)
		if m == nil {
			afterBlank = afterBlank || lines[i].v == ""
			continue
		}
		line, _ := strconv.Atoi(m[2]) // Of digits, so at worst the largest int.
		f := frame{File: m[1], Line: line, Function: m[3], at: lines[i].at}
		for ; i+1 < len(lines) && strings.HasPrefix(lines[i+1].v, "    "); i++ {
			if f.Source == "" && strings.Trim(lines[i+1].v, " ^~") != "" {
				f.Source = strings.TrimSpace(lines[i+1].v)
			}
		}
		f.Role = roleOf(f, afterBlank, i+1 < len(lines) && lines[i+1].v == "")
		s, afterBlank = append(s, f), false
	}
	return s
}

// roleOf tells a pass of the user's own by its place: a blank line follows each pass's frame.
// One also follows the model's last frame in a strict export, so the first pass must be known by its method.
func roleOf(f frame, afterBlank, beforeBlank bool) role {
	switch file := slashed(f.File); {
	case passPath.MatchString(file):
		return passRole
	case libraryPath.MatchString(file):
		return libraryRole
	case beforeBlank && f.Function != "forward" && (afterBlank || f.Function == "call" || f.Function == "call_operator"):
		return passRole
	}
	return userRole
}

// slashed returns a path of any operating system with forward slashes.
func slashed(file string) string { return strings.ReplaceAll(file, `\`, "/") }

// user returns the innermost frame in the user's code, or nil.
func (s stack) user() *frame {
	for i := range slices.Backward(s) {
		if s[i].Role == userRole {
			return &s[i]
		}
	}
	return nil
}

// passes names the passes by their files, oldest first, and without those that cannot be named.
func (s stack) passes() []string {
	names := []string{}
	for _, f := range s {
		if f.Role != passRole {
			continue
		}
		if name := strings.TrimSuffix(path.Base(slashed(f.File)), ".py"); name != "pass_base" && name != "arm_pass" {
			names = append(names, name)
		}
	}
	return slices.Compact(names)
}

// lastPass returns the named pass that touched the node last.
func (s stack) lastPass() string {
	if names := s.passes(); len(names) > 0 {
		return names[len(names)-1]
	}
	if slices.ContainsFunc(s, func(f frame) bool { return f.Role == passRole }) {
		return unnamedPass
	}
	return ""
}

func (f *frame) sourceLine() result.SourceLine {
	return result.SourceLine{File: f.File, Line: f.Line, Code: f.Source}
}

// fileNames holds the shortest name that tells each of the user's files from the others.
// It leaves out the folders of the exporting machine, so that two exports can be compared.
type fileNames map[string]string

func nameFiles(records []*record) fileNames {
	suffixes := map[string][]string{} // Of each file, shortest first.
	owners := map[string]int{}
	for _, r := range records {
		for _, f := range r.stack {
			if f.Role != userRole || suffixes[f.File] != nil {
				continue
			}
			file := "/" + slashed(f.File)
			for i := len(file) - 1; i >= 0; i-- {
				if file[i] == '/' {
					suffixes[f.File] = append(suffixes[f.File], file[i+1:])
					owners[file[i+1:]]++
				}
			}
		}
	}
	names := fileNames{}
	for file, candidates := range suffixes {
		names[file] = file
		if i := slices.IndexFunc(candidates, func(suffix string) bool { return owners[suffix] == 1 }); i >= 0 {
			names[file] = candidates[i]
		}
	}
	return names
}

// line names the record's line in the user's code, as "model.py:25".
func (n fileNames) line(r *record) string {
	if f := r.stack.user(); f != nil {
		return n[f.File] + ":" + strconv.Itoa(f.Line)
	}
	return ""
}
