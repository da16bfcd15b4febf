package human

import (
	"regexp"
	"slices"
	"strings"

	"github.com/ianlancetaylor/demangle"
)

// A kernel is what is worth showing of a C++ function's signature.
type kernel struct {
	function string   // Without namespaces.
	functors []string // The template arguments that say what it computes, outermost first.
	element  string   // The type that it computes on, if one is named.
}

var (
	qualifiedName = regexp.MustCompile(`^[A-Za-z_][\w:]*$`)
	// identifier also takes the :: after a namespace.
	identifier = regexp.MustCompile(`\b[A-Za-z_]\w*(::)?`)
	// parameterTypes tells a parameter list from the brackets of an annotation such as "decode(8)".
	parameterTypes = regexp.MustCompile(`\*|::|<|\b(int|long|float)\b|(Params|Args)\b`)
	// launcher matches the functions whose only name is their template argument.
	launcher = regexp.MustCompile(`^(Kernel\d?|device_kernel|kernel|kentry)$`)
	// plumbing matches the template arguments that say how a kernel runs, not what it computes.
	plumbing = regexp.MustCompile(`^(true|false|void|const|unsigned|signed|char|short|int|long|bool|lambda|decltype|nullptr|operator|type|value|C|T\d*` +
		`|[Aa]rray|tuple|pair|complex|integral_constant|func_wrapper_t|ReduceOp|[AB]?(Un|Bin)aryFunctor|OpaqueType|enable_\w+|_\w?\d*` +
		`|(gpu|launch)_\w*kernel\w*|(Load|Store)With\w*|cublas\w*|cudnn\w*_t` +
		`|\w*(OffsetCalculator|Metadata|Policy|policy|[Tt]raits|Params|Accessor|TensorInfo|Iterator|TileState|Layout|Shape)\w*)$`)
)

// anonymousNamespaces drops them, as compilers spell them and as NVIDIA's tools do.
var anonymousNamespaces = strings.NewReplacer("(anonymous namespace)::", "", "<unnamed>::", "")

var elementTypes = map[string]string{
	"float": "float", "double": "double",
	"Half": "half", "half": "half", "__half": "half", "half_t": "half", "_Float16": "half",
	"BFloat16": "bf16", "__nv_bfloat16": "bf16", "bfloat16_t": "bf16", "__hip_bfloat16": "bf16", "hip_bfloat16": "bf16",
	"Float8_e4m3fn": "fp8", "float_e4m3_t": "fp8", "__nv_fp8_e4m3": "fp8",
}

// demangled returns the signature of a name that the profiler left mangled, as it does on ROCm; or any other name as it is.
func demangled(name string) string {
	const longestName, longestResult = 2 << 10, 14 // The second is a power of two. Back-references can expand without bound.
	if !strings.HasPrefix(name, "_Z") || len(name) > longestName {
		return name
	}
	signature, err := demangle.ToString(name, demangle.NoRust, demangle.MaxLength(longestResult))
	if err != nil {
		return name
	}
	return signature
}

// parseKernel reads a signature, which may be cut short.
func parseKernel(signature string) (kernel, bool) {
	if !strings.ContainsAny(signature, "<(") && !strings.HasPrefix(signature, "void ") {
		return kernel{}, false
	}
	name, template, parameters := splitSignature(anonymousNamespaces.Replace(signature))
	certain := strings.HasPrefix(signature, "void ") || strings.HasPrefix(signature, "std::enable_if")
	if !qualifiedName.MatchString(name) ||
		!certain && (strings.Contains(signature, " "+name) || !strings.HasSuffix(signature, ")") || !parameterTypes.MatchString(parameters)) {
		return kernel{}, false
	}
	scopes := strings.Split(name, "::")
	k := kernel{function: scopes[len(scopes)-1]}
	template = template[:strings.LastIndexAny(template, "<>,")+1] // Less a last word that was cut short.
	integer := ""
	for _, word := range identifier.FindAllString(withoutParameters(template), -1) {
		switch {
		case elementTypes[word] != "":
			if k.element == "" {
				k.element = elementTypes[word]
			}
		case integer == "" && (word == "long" || word == "int" || word == "bool"):
			integer = word
		case !strings.HasSuffix(word, "::") && !plumbing.MatchString(word) && word != k.function && !slices.Contains(k.functors, word):
			k.functors = append(k.functors, word)
		}
	}
	if k.element == "" && len(k.functors) > 0 {
		k.element = integer
	}
	if launcher.MatchString(k.function) {
		if len(k.functors) > 0 {
			k.function, k.functors = k.functors[0], k.functors[1:]
		} else if len(scopes) > 1 {
			k.function = scopes[len(scopes)-2] + "::" + k.function
		}
	}
	k.functors = k.functors[:min(len(k.functors), 2)]
	return k, k.function != ""
}

// splitSignature returns the last word before the parameter list, its template arguments, and the rest.
func splitSignature(s string) (name, template, parameters string) {
	depth, word, open := 0, 0, -1
	end := len(s)
scan:
	for i := range len(s) {
		switch c := s[i]; {
		case c == '(' && depth == 0:
			end = i
			break scan
		case c == ' ' && depth == 0:
			word, open = i+1, -1
		case c == '<' || c == '(':
			if depth++; open < 0 {
				open = i
			}
		case c == '>' || c == ')':
			depth--
		}
	}
	if open < 0 {
		open = end
	}
	return s[word:open], s[open:end], s[end:]
}

// withoutParameters drops the parameter lists of the functions that a template names. A lambda's stay: they have its types.
func withoutParameters(template string) string {
	var out strings.Builder
	depth := 0
	for i := range len(template) {
		switch c := template[i]; {
		case c == '(' && (depth > 0 || !strings.HasSuffix(template[:i], "{lambda") && !strings.HasSuffix(template[:i], "[lambda")):
			depth++
		case c == ')' && depth > 0:
			depth--
			out.WriteByte(' ')
		case depth == 0:
			out.WriteByte(c)
		}
	}
	return out.String()
}

// within gives up the element type first, then the second functor, then the function, and the first functor last.
func (k kernel) within(width int) string {
	arguments := k.functors
	if k.element != "" {
		arguments = append(slices.Clip(arguments), k.element)
	}
	for n := len(arguments); n > 0; n-- {
		if full := k.function + "<" + strings.Join(arguments[:n], ", ") + ">"; width <= 0 || len(full) <= width {
			return full
		}
	}
	if width <= 0 {
		return k.function
	}
	if len(k.functors) == 0 || !generic.MatchString(k.function) {
		return cutRight(k.function, width)
	}
	const shortestFunction = 8
	functor := k.functors[0]
	if room := width - len(functor) - len("<>"); room >= shortestFunction {
		return cutRight(k.function, room) + "<" + functor + ">"
	}
	return cutRight(functor, width)
}

// generic matches the functions that run any functor, and so say less than it does.
var generic = regexp.MustCompile(`elementwise|^reduce_kernel|multi_tensor_apply`)
