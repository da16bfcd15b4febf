package analysis

import (
	"regexp"
	"slices"
	"strings"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/query"
	"veloq-lsp/analysis/internal/schema"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/result"
)

// quotedKey matches a key as messages quote it: `rank`, or `rank: 0`.
var quotedKey = regexp.MustCompile("`([a-z-]+)(?:: ([^`]+))?`")

// inFlags returns the outcome's answer with each note led by the flag at fault, and with the keys in it written as flags.
func inFlags(outcome query.Outcome, args schema.Args, fields []schema.Field) result.Answer {
	asFlag := func(quoted string) string {
		parts := quotedKey.FindStringSubmatch(quoted)
		field, ok := schema.Find(fields, parts[1])
		switch {
		case !ok || parts[2] == "":
			return quoted // A bare word may be an axis or a column of the same name.
		case field.Kind == schema.Boolean && parts[2] == "true":
			return "`" + flagName(field) + "`"
		}
		return "`" + flagName(field) + " " + parts[2] + "`"
	}
	reword := func(note result.Note) result.Note {
		i := slices.IndexFunc(outcome.Problems, func(p source.Problem) bool { return p.Code == note.Code && p.Message == note.Message })
		note.Message, note.Hint = quotedKey.ReplaceAllStringFunc(note.Message, asFlag), quotedKey.ReplaceAllStringFunc(note.Hint, asFlag)
		if i < 0 {
			return note
		}
		problem := outcome.Problems[i]
		if field, ok := schema.Find(fields, problem.Key); ok && args.Has(field.Name) && !field.Positional && !strings.Contains(note.Message, flagName(field)) {
			given := schema.Args{field.Name: args[field.Name]}
			if problem.Item != "" && field.Kind == schema.List {
				given[field.Name] = []string{problem.Item}
			}
			words := schema.Words(given, fields)
			if len(words) > 1 {
				words[1] = human.Shell(human.Cut(words[1], 60))
			}
			note.Message = strings.Join(words, " ") + ": " + note.Message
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
