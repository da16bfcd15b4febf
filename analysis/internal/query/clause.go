package query

import (
	"slices"
	"strings"

	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/diagnostics"
	"veloq-lsp/internal/spelling"
)

// A clause is one item of where, expect or sort.
type clause struct {
	key, item string
	term      term

	op      string // One of operators; for sort, "asc", "desc" or empty.
	literal literal
}

// A term is a name inside any number of calls: change(max(span)).
type term struct {
	calls []word // Outermost first.
	name  word
}

// A word is a part of an item.
type word struct {
	text  string
	start int
}

const (
	rowsTerm   = "rows"
	changeCall = "change"
	deltaCall  = "delta"
)

var (
	aggregates = []string{"sum", "min", "max", "avg", "median", "p95"}
	functions  = append([]string{changeCall, deltaCall}, aggregates...)
	operators  = []string{"<", "<=", ">", ">=", "==", "!="}

	// What people write for an operator, a function or a direction, where spelling alone would not tell.
	meant = map[string]string{
		"=<": "<=", "≤": "<=", "=>": ">=", "≥": ">=", "<>": "!=", "≠": "!=", "!==": "!=", "=!": "!=", "===": "==", "<<": "<", ">>": ">",
		"mean": "avg", "average": "avg", "p50": "median", "total": "sum", "diff": deltaCall,
	}
)

const operatorCharacters = "<>=!≤≥≠"

func (w word) comparative() bool { return w.text == changeCall || w.text == deltaCall }

func (c clause) problem(code diagnostics.Code, format string, args ...any) source.Problem {
	return source.NewProblem(code, c.key, format, args...).At(c.item)
}

// rewrite returns the edit that puts text in the place of a part of the item.
func (c clause) rewrite(part word, text string) source.KeyEdit {
	return source.Replace(c.key, c.item, c.item[:part.start]+text+c.item[part.start+len(part.text):])
}

func (c clause) literalWord() word {
	return word{c.literal.written, len(c.item) - len(c.literal.written)}
}

// judgesRows reports whether the clause is a budget on the number of rows.
func (c clause) judgesRows() bool { return c.key == keyExpect && c.term.name.text == rowsTerm }

// parseClause reads an item as far as its text alone allows. The error is a source.Problem.
func parseClause(key, item string) (clause, error) {
	c := clause{key: key, item: item}
	rest, err := c.parseTerm()
	if err != nil {
		return c, err
	}
	if key == keySort {
		err = c.parseDirection(rest)
	} else {
		err = c.parseComparison(rest)
	}
	if err != nil {
		return c, err
	}
	return c, c.checkCalls()
}

func (c clause) malformed(format string, args ...any) source.Problem {
	forms := map[string]string{
		keyWhere:  "COLUMN OP LITERAL, such as self > 1ms",
		keyExpect: "TERM OP LITERAL, such as sum(self) < 40ms",
		keySort:   "COLUMN, COLUMN:asc or COLUMN:desc",
	}
	return c.problem(invalidClause, format, args...).WithHint("write %s", forms[c.key])
}

// at returns what follows the spaces at the start of rest, which is an end of the item.
func (c clause) at(rest string) word {
	rest = strings.TrimLeft(rest, " \t")
	return word{rest, len(c.item) - len(rest)}
}

func (c *clause) parseTerm() (rest word, err error) {
	for rest = c.at(c.item); ; rest = c.at(rest.text[1:]) {
		length := strings.IndexAny(rest.text+" ", " \t():"+operatorCharacters)
		if strings.HasPrefix(rest.text, `"`) { // A column of the verb sql can have any name.
			length = strings.Index(rest.text[1:], `"`) + 2
		}
		c.term.name = word{rest.text[:length], rest.start}
		if length == 0 {
			return rest, c.malformed("a column is missing in %q", c.item)
		}
		if rest = c.at(rest.text[length:]); !strings.HasPrefix(rest.text, "(") {
			break
		}
		c.term.calls = append(c.term.calls, c.term.name)
	}
	for open := len(c.term.calls); open > 0; open-- {
		if !strings.HasPrefix(rest.text, ")") {
			problem := c.malformed("a ) is missing in %q", c.item)
			if rest.text == "" || strings.IndexAny(rest.text, ":"+operatorCharacters) == 0 {
				end := len(strings.TrimRight(c.item[:rest.start], " \t"))
				problem = problem.WithFix("Close the parenthesis", c.rewrite(word{"", end}, strings.Repeat(")", open)))
			}
			return rest, problem
		}
		rest = c.at(rest.text[1:])
	}
	return rest, nil
}

func (c *clause) parseComparison(rest word) error {
	after := strings.TrimLeft(rest.text, operatorCharacters)
	op := word{rest.text[:len(rest.text)-len(after)], rest.start}
	c.op, c.literal = op.text, parseLiteral(c.at(after).text)
	switch {
	case c.op == "=":
		c.op = "=="
	case c.op == "":
		return c.malformed("%q has no operator after %q", c.item, strings.TrimSpace(c.item[:rest.start]))
	case !slices.Contains(operators, c.op):
		problem := c.problem(invalidClause, "%q is not an operator", c.op).Pointing(c.op).WithHint("use %s", strings.Join(operators, ", "))
		if right, ok := meant[c.op]; ok {
			problem = problem.WithFix("Use "+right, c.rewrite(op, right))
		}
		return problem
	}
	if c.literal.written == "" {
		return c.malformed("%q has no value after %q", c.item, op.text)
	}
	return nil
}

func (c *clause) parseDirection(rest word) error {
	if name, minus := strings.CutPrefix(c.item, "-"); minus && rest.text == "" {
		return c.malformed("a leading minus is no direction").WithFix("Use "+name+":desc", source.Replace(c.key, c.item, name+":desc"))
	}
	direction, colon := strings.CutPrefix(rest.text, ":")
	c.op = strings.ToLower(strings.TrimSpace(direction))
	if rest.text == "" || colon && (c.op == "asc" || c.op == "desc") {
		return nil
	}
	problem := c.malformed("%q is not :asc or :desc", rest.text)
	if near, ok := spelling.Nearest(c.op, []string{"asc", "desc"}); ok {
		fixed := strings.TrimSpace(c.item[:rest.start]) + ":" + near
		problem = problem.WithFix("Use "+fixed, source.Replace(c.key, c.item, fixed))
	}
	return problem
}

// checkCalls allows one comparison with the baseline and, in a budget, one aggregate, in either order.
func (c clause) checkCalls() error {
	var comparisons, aggregations int
	for _, call := range c.term.calls {
		switch {
		case call.comparative():
			comparisons++
		case !slices.Contains(aggregates, call.text):
			return c.unknownFunction(call)
		case c.key != keyExpect:
			return c.problem(invalidClause, "%s looks at one row at a time, so it cannot take %s", c.key, call.text).
				WithHint("name a column; %s belongs in expect", call.text)
		case c.judgesRows():
			return c.problem(invalidClause, "rows is one number, so it has no %s", call.text).WithHint("write rows alone")
		default:
			aggregations++
		}
	}
	if comparisons > 1 || aggregations > 1 {
		return c.malformed("%q nests more calls than a term can have", c.item)
	}
	return nil
}

func (c clause) unknownFunction(call word) source.Problem {
	known := functions
	if c.key != keyExpect {
		known = []string{changeCall, deltaCall}
	}
	problem := c.problem(invalidClause, "%q is not a function", call.text).Pointing(call.text).WithHint("use %s", strings.Join(known, ", "))
	near := meant[strings.ToLower(call.text)]
	if near == "" {
		near, _ = spelling.Nearest(call.text, known)
	}
	if slices.Contains(known, near) {
		problem = problem.WithFix("Use "+near, c.rewrite(call, near))
	}
	return problem
}
