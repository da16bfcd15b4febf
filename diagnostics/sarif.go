package diagnostics

import (
	"cmp"
	"io"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
)

// A Tool is the program that a SARIF log names as its author.
type Tool struct {
	Name, Version string
	Codes         []Code // Those that were raised become the log's rules.
	// Faults say what kept it from checking all that it was asked to. With any, the log says that the run failed.
	Faults []string
}

type object = map[string]any

var (
	sarifLevels = map[Severity]string{Error: "error", Warning: "warning"}
	// In a message, brackets make links and braces make placeholders (SARIF 2.1.0, 3.11.5 and 3.11.6).
	sarifText = strings.NewReplacer(`\`, `\\`, "[", `\[`, "]", `\]`, "{", "{{", "}", "}}")
)

// WriteSARIF writes a SARIF 2.1.0 log with one run.
func WriteSARIF(w io.Writer, files []File, tool Tool) error {
	var ruleNames []string
	rules, results := []object{}, []object{}
	for _, found := range findings(files) {
		index := slices.Index(ruleNames, found.Code)
		if index < 0 {
			index = len(rules)
			ruleNames, rules = append(ruleNames, found.Code), append(rules, tool.rule(found.Code))
		}
		results = append(results, found.sarifResult(index))
	}
	return writeJSON(w, object{
		"$schema": "https://json.schemastore.org/sarif-2.1.0.json",
		"version": "2.1.0",
		"runs": []object{{
			"tool":        object{"driver": object{"name": tool.Name, "version": tool.Version, "rules": rules}},
			"columnKind":  "unicodeCodePoints",
			"results":     results,
			"invocations": []object{tool.invocation()},
		}},
	})
}

func (t Tool) invocation() object {
	notifications := []object{}
	for _, fault := range t.Faults {
		notifications = append(notifications, object{"level": "error", "message": object{"text": sarifText.Replace(Printable(fault))}})
	}
	return object{"executionSuccessful": len(t.Faults) == 0, "toolExecutionNotifications": notifications}
}

func (t Tool) rule(name string) object {
	rule := object{"id": name}
	if i := slices.IndexFunc(t.Codes, func(c Code) bool { return c.Name == name }); i >= 0 {
		code := t.Codes[i]
		page := cmp.Or(code.Page, code.Summary)
		rule["shortDescription"] = object{"text": code.Summary}
		rule["fullDescription"] = object{"text": fullDescription(code)}
		rule["help"] = object{"text": page, "markdown": page}
		rule["defaultConfiguration"] = object{"level": sarifLevel(code.Severity)}
	}
	return rule
}

// fullDescription returns a code's summary and the first paragraph of its page, within the length that GitHub accepts.
func fullDescription(code Code) string {
	const longest = 1024
	paragraph, _, _ := strings.Cut(code.Page, "\n\n")
	if text := strings.TrimSpace(code.Summary + " " + paragraph); len(text) <= longest {
		return text
	}
	return code.Summary
}

func (f finding) sarifResult(ruleIndex int) object {
	result := object{
		"ruleId":    f.Code,
		"ruleIndex": ruleIndex,
		"level":     sarifLevel(f.Severity),
		"message":   object{"text": sarifText.Replace(f.messageAndHint())},
		"locations": []object{f.place.sarifLocation()},
	}
	var related, fixes []object
	for i, other := range f.related {
		location := other.sarifLocation()
		location["id"], location["message"] = i, object{"text": sarifText.Replace(Printable(other.message))}
		related = append(related, location)
	}
	for _, fix := range f.Fixes {
		var replacements []object
		for _, edit := range fix.Edits {
			replacements = append(replacements, object{
				"deletedRegion":   f.lines.place("", edit.Span).sarifRegion(),
				"insertedContent": object{"text": edit.Text},
			})
		}
		fixes = append(fixes, object{
			"description":     object{"text": sarifText.Replace(Printable(fix.Title))},
			"artifactChanges": []object{{"artifactLocation": f.place.sarifArtifact(), "replacements": replacements}},
		})
	}
	if related != nil {
		result["relatedLocations"] = related
	}
	if fixes != nil {
		result["fixes"] = fixes
	}
	return result
}

func sarifLevel(severity Severity) string { return cmp.Or(sarifLevels[severity], "note") }

func (p Place) sarifLocation() object {
	return object{"physicalLocation": object{"artifactLocation": p.sarifArtifact(), "region": p.sarifRegion()}}
}

func (p Place) sarifArtifact() object {
	uri := url.URL{Path: filepath.ToSlash(p.Path)}
	if filepath.IsAbs(p.Path) {
		uri.Scheme, uri.Path = "file", "/"+strings.TrimPrefix(uri.Path, "/")
	}
	return object{"uri": uri.String()}
}

func (p Place) sarifRegion() object {
	return object{"startLine": p.Line, "startColumn": p.Column, "endLine": p.EndLine, "endColumn": p.EndColumn}
}
