package syntax

import (
	"slices"
	"strings"

	"veloq-lsp/diagnostics"
)

// The methods of this file return edits of the tree's text that keep its comments and layout, or none if
// the change cannot be made. A change inside an alias, or to a merged key, is made where the text is written.

// Replace gives a node another value. A scalar keeps its kind of quotes.
func (t *Tree) Replace(n *Node, value any) []diagnostics.Edit {
	text := t.style(n.inFlow).inline(value)
	written := slice(t.Text, n.Span)
	if s, ok := value.(string); ok && !t.json && isPrintable(s) {
		if strings.HasPrefix(written, "'") {
			text = singleQuote(s)
		} else if strings.HasPrefix(written, `"`) {
			text = quote(s)
		}
	}
	switch {
	case written == "" && n != t.Root:
		text = " " + text
	case n.Kind == Sequence && !n.Flow && t.origin[n] == nil:
		items, ok := value.([]string)
		if ok && len(items) > 0 {
			s := t.style(false)
			items = slices.Clone(items)
			for i, item := range items {
				items[i] = "- " + s.text(item)
			}
			text = strings.Join(items, t.lineBreak(t.column(n.Span.Start)))
		} else {
			text = "  " + text // The dashes may stand in their key's own column, where no other value can.
		}
	}
	return []diagnostics.Edit{{Span: n.Span, Text: text}}
}

// Rename changes a key.
func (t *Tree) Rename(key *Node, name string) []diagnostics.Edit { return t.Replace(key, name) }

// Part returns the span of a part of a scalar's value, or of the whole scalar if that part is not written as it reads.
// An occurrence that is a whole word goes before one that is not.
func (t *Tree) Part(n *Node, part string) diagnostics.Span {
	if part == n.Text {
		return n.Span
	}
	return Narrow(t.Text, n.Span, part)
}

// Narrow returns the span of part inside a span of text, or that span itself if it does not hold part.
func Narrow(text string, span diagnostics.Span, part string) diagnostics.Span {
	if i := indexWord(slice(text, span), part); i >= 0 && part != "" {
		return between(span.Start+i, span.Start+i+len(part))
	}
	return span
}

func indexWord(text, word string) int {
	for from := 0; word != ""; {
		i := strings.Index(text[from:], word)
		if i < 0 {
			break
		}
		start, end := from+i, from+i+len(word)
		if (start == 0 || !isWordByte(text[start-1])) && (end == len(text) || !isWordByte(text[end])) {
			return start
		}
		from = start + 1
	}
	return strings.Index(text, word)
}

func isWordByte(c byte) bool {
	return c == '_' || c == '-' || c == '.' || '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'z'
}

// Set gives a mapping's key a value, and adds the key if need be. A merged key is overridden.
func (t *Tree) Set(mapping *Node, key string, value any) []diagnostics.Edit {
	return t.Update(mapping, Entry{key, value})
}

// Remove removes a key, with its value and the comment on its line.
func (t *Tree) Remove(mapping *Node, key string) []diagnostics.Edit {
	return t.Update(mapping, Entry{Key: key})
}

// Update makes several changes to one mapping, in edits that do not overlap: it sets each key,
// or removes it if the value is nil. New keys go last. A Null node counts as an empty mapping.
func (t *Tree) Update(mapping *Node, changes ...Entry) []diagnostics.Edit {
	if mapping = t.written(mapping); mapping == nil || mapping.Kind != Mapping && mapping.Kind != Null {
		return nil
	}
	var edits []diagnostics.Edit
	var added Entries
	var removed []diagnostics.Span
	for _, change := range changes {
		pair, found := mapping.Pair(change.Key)
		merged := found && t.Merged(mapping, pair)
		switch {
		case change.Value != nil && found && !merged:
			edits = append(edits, t.Replace(pair.Value, change.Value)...)
		case change.Value != nil:
			added = append(added, change)
		case merged:
			edits = append(edits, t.removeEntry(t.origin[pair.Key], pair.Span())...)
		case found:
			removed = append(removed, pair.Span())
		}
	}
	if len(added) > 0 && len(removed) > 0 { // The new keys take the place of an old one.
		edits = append(edits, diagnostics.Edit{Span: removed[0], Text: t.entries(mapping, added)})
		added, removed = nil, removed[1:]
	}
	return append(append(edits, t.removeEntries(mapping, removed)...), t.add(mapping, added)...)
}

// Merged reports whether a mapping has one of its pairs from a merge key.
func (t *Tree) Merged(mapping *Node, pair Pair) bool {
	from := t.origin[pair.Key]
	return from != nil && from.Kind == Mapping && from != t.written(mapping)
}

// entries writes keys as they would stand in a mapping, from the first key's start.
func (t *Tree) entries(mapping *Node, entries Entries) string {
	s, column := t.style(mapping.Flow), t.column(mapping.Span.Start)
	parts := make([]string, len(entries))
	for i, entry := range entries {
		parts[i] = s.entry(entry, column)
	}
	return strings.Join(parts, t.separator(mapping))
}

func (t *Tree) add(mapping *Node, entries Entries) []diagnostics.Edit {
	switch {
	case len(entries) == 0:
		return nil
	case mapping.Kind == Mapping:
		return t.addLast(mapping, t.entries(mapping, entries))
	case mapping.inFlow || mapping.Span.Start < mapping.Span.End:
		return t.Replace(mapping, entries)
	}
	// The mapping is empty: its keys go below its own key, or at the end of an empty document.
	s, at, column := t.style(false), len(t.Text), 0
	if mapping != t.Root {
		at = lineEnd(t.Text, mapping.Span.End)
		owner := skipBlanks(t.Text, lineStart(t.Text, at))
		for dashAt(t.Text, owner) && owner+1 < mapping.Span.End {
			owner = skipBlanks(t.Text, owner+1)
		}
		column = t.column(owner) + s.step
	}
	text := ""
	for _, entry := range entries {
		text += t.lineBreak(column) + s.entry(entry, column)
	}
	if at == lineStart(t.Text, at) {
		text = strings.TrimPrefix(text, s.newline) + s.newline
	}
	return []diagnostics.Edit{replace(at, at, text)}
}

// InsertAfter adds a key to a mapping, after one of its pairs. It is set off by a blank line if that pair is.
func (t *Tree) InsertAfter(mapping *Node, pair Pair, entry Entry) []diagnostics.Edit {
	if mapping = t.written(mapping); t.Merged(mapping, pair) {
		return t.Update(mapping, entry)
	}
	at, separator := pair.Span().End, t.separator(mapping)
	if !mapping.Flow {
		at = lineEnd(t.Text, at)
		if len(mapping.Pairs) > 1 {
			gap := t.Text[mapping.Pairs[0].Span().End:max(mapping.Pairs[1].Key.Span.Start, mapping.Pairs[0].Span().End)]
			if newline := t.style(false).newline; strings.Contains(gap, newline+newline) {
				separator = newline + separator
			}
		}
	}
	return []diagnostics.Edit{replace(at, at, separator+t.entries(mapping, Entries{entry}))}
}

// Append adds an item to a sequence.
func (t *Tree) Append(sequence *Node, value any) []diagnostics.Edit {
	if sequence = t.written(sequence); sequence == nil || sequence.Kind != Sequence {
		return nil
	}
	text := t.style(sequence.Flow).inline(value)
	if !sequence.Flow {
		text = "- " + text
	}
	return t.addLast(sequence, text)
}

// addLast puts the text of an entry after a collection's last.
func (t *Tree) addLast(collection *Node, text string) []diagnostics.Edit {
	if !collection.Flow {
		at := lineEnd(t.Text, collection.Span.End)
		return []diagnostics.Edit{replace(at, at, t.separator(collection)+text)}
	}
	at := collection.Span.Start + 1
	for _, span := range t.entrySpans(collection) {
		at = max(at, span.End)
	}
	if at > collection.Span.Start+1 {
		text = t.separator(collection) + text
	} else if skipTrivia(t.Text, at) < collection.Span.End-1 {
		text += ", " // Only a merge key is written here.
	}
	return []diagnostics.Edit{replace(at, at, text)}
}

// RemoveItem removes the items of a sequence with the given indices.
func (t *Tree) RemoveItem(sequence *Node, indices ...int) []diagnostics.Edit {
	sequence = t.written(sequence)
	if len(indices) == len(sequence.Items) && !sequence.Flow {
		return t.Replace(sequence, Raw("[]"))
	}
	spans := make([]diagnostics.Span, len(indices))
	for i, index := range indices {
		spans[i] = sequence.Items[index].Span
		if !sequence.Flow {
			previous := sequence.Span.Start
			if index > 0 {
				previous = sequence.Items[index-1].Span.End
			}
			spans[i].Start = min(skipTrivia(t.Text, previous), spans[i].Start) // Its dash.
		}
	}
	return t.removeEntries(sequence, spans)
}

// removeEntries removes neighbours as one, since they would both claim the comma between them.
func (t *Tree) removeEntries(collection *Node, spans []diagnostics.Span) []diagnostics.Edit {
	slices.SortFunc(spans, func(a, b diagnostics.Span) int { return a.Start - b.Start })
	var edits []diagnostics.Edit
	for i := 0; i < len(spans); i++ {
		run := spans[i]
		for ; i+1 < len(spans) && strings.Trim(t.Text[run.End:spans[i+1].Start], ", \t\r\n") == ""; i++ {
			run.End = spans[i+1].End
		}
		edits = append(edits, t.removeEntry(collection, run)...)
	}
	return edits
}

func (t *Tree) removeEntry(collection *Node, entry diagnostics.Span) []diagnostics.Edit {
	text, start, end := t.Text, entry.Start, entry.End
	next := skipTrivia(text, end)
	before := trimEnd(text, 0, start)
	switch {
	case collection.Flow && strings.HasPrefix(text[next:], ","):
		end = skipBlanks(text, next+1)
		if first := lineStart(text, start); before <= first && end == lineEnd(text, end) {
			start, end = first, nextLine(text, end)
		}
	case collection.Flow:
		// In YAML a comma on an earlier line may be part of a comment, and a trailing one does no harm.
		if strings.HasSuffix(text[:before], ",") && (t.json || before > lineStart(text, start)) {
			start = before - 1
		}
	case before <= lineStart(text, start):
		start, end = lineStart(text, start), nextLine(text, end)
	case next < collection.Span.End:
		end = next // The entry follows a dash, and the next one moves up.
	}
	return []diagnostics.Edit{replace(start, end, "")}
}

// entrySpans returns the spans of the items or pairs that are written in a collection.
func (t *Tree) entrySpans(collection *Node) []diagnostics.Span {
	var spans []diagnostics.Span
	for _, item := range collection.Items {
		spans = append(spans, item.Span)
	}
	for _, pair := range collection.Pairs {
		if !t.Merged(collection, pair) {
			spans = append(spans, pair.Span())
		}
	}
	return spans
}

// separator returns what stands between a collection's entries.
func (t *Tree) separator(collection *Node) string {
	if !collection.Flow {
		return t.lineBreak(t.column(collection.Span.Start))
	}
	if first := skipTrivia(t.Text, collection.Span.Start+1); lineStart(t.Text, first) > collection.Span.Start {
		return "," + t.lineBreak(t.column(first))
	}
	return ", "
}

// written returns the node whose text an alias repeats, and any other node itself.
func (t *Tree) written(n *Node) *Node {
	if origin := t.origin[n]; origin != nil {
		return origin
	}
	return n
}

func (t *Tree) column(offset int) int { return offset - lineStart(t.Text, offset) }

func (t *Tree) lineBreak(column int) string {
	return t.style(false).newline + strings.Repeat(" ", column)
}

// style returns the document's own line break and step of indentation.
func (t *Tree) style(inFlow bool) style {
	s := style{json: t.json, inFlow: inFlow, newline: "\n", step: 2}
	if strings.HasPrefix(t.Text[lineEnd(t.Text, 0):], "\r\n") {
		s.newline = "\r\n"
	}
	for _, pair := range t.Root.Pairs {
		if value := pair.Value; value.Kind == Mapping && !value.Flow && t.origin[value] == nil {
			s.step = max(t.column(value.Span.Start)-t.column(pair.Key.Span.Start), 1)
			break
		}
	}
	return s
}
