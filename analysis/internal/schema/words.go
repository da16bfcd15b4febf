package schema

import (
	"fmt"
	"strings"
)

// ParseWords reads the words of a command line: --key value, --key=value, and --key alone for a Boolean.
// The other words are returned in order, for the caller to take a trace and the Positional field from.
func ParseWords(words []string, fields []Field) (args Args, operands []string, err error) {
	given := map[string][]string{}
	for i := 0; i < len(words); i++ {
		if words[i] == "--" {
			operands = append(operands, words[i+1:]...)
			break
		}
		flag, isFlag := strings.CutPrefix(words[i], "--")
		if !isFlag {
			operands = append(operands, words[i])
			continue
		}
		name, value, hasValue := strings.Cut(flag, "=")
		switch field, known := Find(fields, name); {
		case !known:
			return nil, nil, fmt.Errorf("unknown flag --%s", name)
		case hasValue:
		case field.Kind == Boolean:
			value = "true"
		case i+1 == len(words):
			return nil, nil, field.mismatch("nothing")
		default:
			i++
			value = words[i]
		}
		given[name] = append(given[name], value)
	}
	args = Args{}
	for _, field := range fields {
		if values := given[field.Name]; values != nil {
			if args[field.Name], err = field.Parse(values...); err != nil {
				return nil, nil, err
			}
		}
	}
	return args, operands, nil
}

// Words returns the command-line words that give args, unquoted: the Positional values, then flags in the order of fields.
func Words(args Args, fields []Field) []string {
	var operands, flags []string
	for _, field := range fields {
		flag := "--" + field.Name
		value := fmt.Sprint(args[field.Name])
		if field.Kind == List {
			value = strings.Join(args.List(field.Name), ",")
		}
		switch {
		case !args.Has(field.Name):
		case field.Positional && field.Kind == List:
			operands = append(operands, args.List(field.Name)...)
		case field.Positional:
			operands = append(operands, value)
		case field.Kind == Boolean && args.Bool(field.Name):
			flags = append(flags, flag)
		case field.Kind == Boolean, strings.HasPrefix(value, "-"):
			flags = append(flags, flag+"="+value)
		default:
			flags = append(flags, flag, value)
		}
	}
	return append(operands, flags...)
}
