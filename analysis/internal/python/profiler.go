package python

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"veloq-lsp/diagnostics"
)

var profilerNames = []string{"torch.profiler.profile", "torch.profiler.profiler.profile"}

var (
	advisedSwitch = regexp.MustCompile(`\b(with_stack|record_shapes|profile_memory)=True\b`)
	keywordStart  = regexp.MustCompile(`^(\w+)\s*=\s*`)
	// activityItem matches an item of activities that can be extended, and captures what stands before its name.
	activityItem = regexp.MustCompile(`^([\w.]+\.)(CPU|CUDA)$`)
)

// ProfilerOptions are options of torch.profiler.profile.
type ProfilerOptions struct {
	switches       []string // The names of those that are true or false.
	bothActivities bool     // The host and the GPU.
}

// AdvisedOptions returns the options that a message tells the user to capture with, and whether there are any.
// A fix that is built on them does just what the message says.
func AdvisedOptions(message string) (options ProfilerOptions, ok bool) {
	for _, match := range advisedSwitch.FindAllStringSubmatch(message, -1) {
		if !slices.Contains(options.switches, match[1]) {
			options.switches = append(options.switches, match[1])
		}
	}
	options.bothActivities = strings.Contains(message, "ProfilerActivity.CUDA")
	return options, options.bothActivities || len(options.switches) > 0
}

// ProfilerFixes returns a fix for each option that a call of torch.profiler.profile in a text lacks. Its title names the file.
// An option is left alone if the program computes it, or may: that is the user's own switch.
func ProfilerFixes(name, text string, options ProfilerOptions) (fixes []diagnostics.Fix) {
	if !strings.Contains(text, "torch") || !strings.Contains(text, "profile") {
		return nil
	}
	code := maskCode(text)
	imported := findImports(code)
	for _, at := range callStart.FindAllStringSubmatchIndex(code, -1) {
		isDefinition, callee := at[2] >= 0, code[at[4]:at[5]]
		if isDefinition || !slices.ContainsFunc(imported.fullNames(callee), func(full string) bool { return slices.Contains(profilerNames, full) }) {
			continue
		}
		arguments, closed := readBracketed(code, at[1]-1)
		if !closed {
			continue
		}
		call := profilerCall{text, code, arguments}
		offer := func(option string, edits []diagnostics.Edit) {
			if len(edits) > 0 {
				line := diagnostics.NewLines(text).Line(at[4]) + 1
				fixes = append(fixes, diagnostics.Fix{Title: fmt.Sprintf("Add %s to the profiler in %s:%d", option, name, line), Edits: edits})
			}
		}
		for _, option := range options.switches {
			offer(option+"=True", call.turnOn(option))
		}
		if options.bothActivities {
			offer(call.addActivity())
		}
	}
	return fixes
}

// A profilerCall is one call of torch.profiler.profile.
type profilerCall struct {
	text, code string // Of the whole file, as it is and masked.
	arguments  bracketed
}

// value returns the span of a keyword argument's value.
func (c profilerCall) value(keyword string) (diagnostics.Span, bool) {
	for _, item := range c.arguments.items {
		if match := keywordStart.FindStringSubmatch(c.code[item.Start:item.End]); match != nil && match[1] == keyword {
			return diagnostics.Span{Start: item.Start + len(match[0]), End: item.End}, true
		}
	}
	return diagnostics.Span{}, false
}

func (c profilerCall) turnOn(option string) []diagnostics.Edit {
	if value, given := c.value(option); given {
		if c.code[value.Start:value.End] != "False" {
			return nil
		}
		return []diagnostics.Edit{{Span: value, Text: "True"}}
	}
	// If **options held it too, the call would raise a TypeError.
	if slices.ContainsFunc(c.arguments.items, func(item diagnostics.Span) bool { return strings.HasPrefix(c.code[item.Start:], "**") }) {
		return nil
	}
	return c.arguments.add(c.text, option+"=True")
}

// addActivity completes a list of activities that has only the host or only the GPU.
// A call without that list records every device already.
func (c profilerCall) addActivity() (added string, edits []diagnostics.Edit) {
	value, given := c.value("activities")
	if !given || value.Start == value.End || !strings.ContainsRune("[({", rune(c.code[value.Start])) {
		return "", nil
	}
	list, closed := readBracketed(c.code, value.Start)
	if !closed || list.close != value.End-1 || len(list.items) != 1 {
		return "", nil
	}
	item := activityItem.FindStringSubmatch(c.code[list.items[0].Start:list.items[0].End])
	if item == nil {
		return "", nil
	}
	other := "CUDA"
	if item[2] == other {
		other = "CPU"
	}
	return "ProfilerActivity." + other, list.add(c.text, item[1]+other)
}
