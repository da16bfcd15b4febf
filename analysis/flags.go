package analysis

import (
	"slices"
	"strconv"
	"strings"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/query"
	"veloq-lsp/analysis/internal/schema"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/result"
)

// inFlags returns the outcome's answer with its notes worded for a command line.
func inFlags(outcome query.Outcome, args schema.Args, fields []schema.Field) result.Answer {
	reword := func(note result.Note) result.Note {
		var problem source.Problem
		if i := slices.IndexFunc(outcome.Problems, func(p source.Problem) bool { return p.Code == note.Code && p.Message == note.Message }); i >= 0 {
			problem = outcome.Problems[i]
		}
		note.Message, note.Hint = keysAsFlags(note.Message, problem, fields), keysAsFlags(note.Hint, problem, fields)
		if flag := flagAtFault(problem, args, fields); flag != "" && !strings.Contains(note.Message, "--"+problem.Key) {
			note.Message = flag + ": " + note.Message
		}
		return note
	}
	answer := outcome.Answer
	answer.Warnings = slices.Clone(answer.Warnings)
	for i, warning := range answer.Warnings {
		answer.Warnings[i] = reword(warning)
	}
	if answer.Error != nil {
		answer.Error = new(reword(*answer.Error))
	}
	return answer
}

// keysAsFlags words for a command line the keys that a message has in backquotes: `rank`, or `rank: 0`.
// What it has in double quotes is the user's own text, and stays as it is.
func keysAsFlags(text string, problem source.Problem, fields []schema.Field) string {
	var out strings.Builder
	for text != "" {
		token, err := strconv.QuotedPrefix(text)
		switch {
		case err != nil || text[0] == '\'':
			token = text[:1]
			out.WriteString(token)
		case text[0] == '`':
			out.WriteString("`" + keyAsFlag(strings.Trim(token, "`"), problem, fields) + "`")
		default:
			out.WriteString(token)
		}
		text = text[len(token):]
	}
	return out.String()
}

func keyAsFlag(key string, problem source.Problem, fields []schema.Field) string {
	name, value, _ := strings.Cut(key, ": ")
	field, ok := schema.Find(fields, name)
	switch {
	case !ok || value == "" && name != problem.Key && strings.Contains(problem.Item, name): // An axis or a column of the same name.
		return key
	case value == "" || field.Kind == schema.Boolean && value == "true":
		return flagName(field)
	case field.Kind == schema.List:
		value = strings.TrimSuffix(strings.TrimPrefix(value, "["), "]")
	}
	if strings.Contains(value, " ") {
		value = human.Shell(value)
	}
	return flagName(field) + " " + value
}

// flagAtFault returns the flag that a problem is about, with the value that it was given; or "" if there is none.
func flagAtFault(problem source.Problem, args schema.Args, fields []schema.Field) string {
	field, ok := schema.Find(fields, problem.Key)
	if !ok || !args.Has(field.Name) || field.Positional {
		return ""
	}
	given := schema.Args{field.Name: args[field.Name]}
	if problem.Item != "" && field.Kind == schema.List {
		given[field.Name] = []string{problem.Item}
	}
	words := schema.Words(given, fields)
	if len(words) > 1 {
		words[1] = human.Shell(human.Cut(words[1], 60))
	}
	return strings.Join(words, " ")
}
