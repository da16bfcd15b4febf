// Package clause parses the items of where, expect and sort, and binds them to the columns of an answer.
package clause

import (
	"slices"
	"strings"

	"veloq-lsp/analysis/internal/schema"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/diagnostics"
	"veloq-lsp/internal/spelling"
)

// The keys whose items are clauses.
const (
	Where  = "where"
	Expect = "expect"
	Sort   = "sort"
)

// A Clause is one item of where, expect or sort.
type Clause struct {
	Key, Item string
	Items     []string // All the items of its key, for a fix that adds one. It may be nil.
	Term      Term

	Op      string // One of operators; for sort, "asc", "desc" or empty.
	Literal Literal
}

// A Term is a name inside any number of calls: change(max(span)).
type Term struct {
	Calls []Word // Outermost first.
	Name  Word
}

// A Word is a part of an item.
type Word struct {
	Text  string
	start int
}

// The words of a term that are not columns or aggregates.
const (
	RowsTerm   = "rows"
	ChangeCall = "change"
	DeltaCall  = "delta"
)

var (
	aggregates = []string{"sum", "min", "max", "avg", "median", "p95"}
	functions  = append([]string{ChangeCall, DeltaCall}, aggregates...)
	operators  = []string{"<", "<=", ">", ">=", "==", "!="}

	// What people write for an operator, a function or a direction, where spelling alone would not tell.
	meant = map[string]string{
		"=<": "<=", "≤": "<=", "=>": ">=", "≥": ">=", "<>": "!=", "≠": "!=", "!==": "!=", "=!": "!=", "===": "==", "<<": "<", ">>": ">",
		"mean": "avg", "average": "avg", "p50": "median", "total": "sum", "diff": DeltaCall,
	}
)

const operatorCharacters = "<>=!≤≥≠"

// Comparative reports whether the word is a function that needs a baseline.
func (w Word) Comparative() bool { return w.Text == ChangeCall || w.Text == DeltaCall }

// Problem returns a problem that lies on this clause.
func (c Clause) Problem(code diagnostics.Code, format string, args ...any) source.Problem {
	return source.NewProblem(code, c.Key, format, args...).At(c.Item)
}

// Rewrite returns the edit that puts text in the place of a part of the item.
func (c Clause) Rewrite(part Word, text string) source.KeyEdit {
	return source.Replace(c.Key, c.Item, c.Item[:part.start]+text+c.Item[part.start+len(part.Text):])
}

// LiteralWord returns the right side of a comparison, with its place in the item.
func (c Clause) LiteralWord() Word {
	return Word{c.Literal.Written, len(c.Item) - len(c.Literal.Written)}
}

// Whole returns the item as one word.
func (c Clause) Whole() Word { return Word{Text: c.Item} }

// TermText returns the left side of a comparison as it was written.
func (c Clause) TermText() string {
	return strings.TrimRight(c.Item[:c.LiteralWord().start], " \t"+operatorCharacters)
}

// JudgesRows reports whether the clause is a budget on the number of rows.
func (c Clause) JudgesRows() bool { return c.Key == Expect && c.Term.Name.Text == RowsTerm }

// Parse reads an item as far as its text alone allows. The error is a source.Problem.
func Parse(key, item string) (Clause, error) {
	c := Clause{Key: key, Item: item}
	rest, err := c.parseTerm()
	if err != nil {
		return c, err
	}
	if key == Sort {
		err = c.parseDirection(rest)
	} else {
		err = c.parseComparison(rest)
	}
	if err != nil {
		return c, err
	}
	return c, c.checkCalls()
}

func (c Clause) malformed(format string, args ...any) source.Problem {
	forms := map[string]string{
		Where:  "COLUMN OP LITERAL, such as self > 1ms",
		Expect: "TERM OP LITERAL, such as sum(self) < 40ms",
		Sort:   "COLUMN, COLUMN:asc or COLUMN:desc",
	}
	return c.Problem(Invalid, format, args...).WithHint("write %s", forms[c.Key])
}

// at returns what follows the spaces at the start of rest, which is an end of the item.
func (c Clause) at(rest string) Word {
	rest = strings.TrimLeft(rest, " \t")
	return Word{rest, len(c.Item) - len(rest)}
}

func (c *Clause) parseTerm() (rest Word, err error) {
	for rest = c.at(c.Item); ; rest = c.at(rest.Text[1:]) {
		length := strings.IndexAny(rest.Text+" ", " \t():"+operatorCharacters)
		if strings.HasPrefix(rest.Text, `"`) { // A column of the verb sql can have any name.
			length = strings.Index(rest.Text[1:], `"`) + 2
		}
		c.Term.Name = Word{rest.Text[:length], rest.start}
		if length == 0 {
			return rest, c.malformed("a column is missing in %q", c.Item)
		}
		if rest = c.at(rest.Text[length:]); !strings.HasPrefix(rest.Text, "(") {
			break
		}
		c.Term.Calls = append(c.Term.Calls, c.Term.Name)
	}
	for open := len(c.Term.Calls); open > 0; open-- {
		if !strings.HasPrefix(rest.Text, ")") {
			problem := c.malformed("a ) is missing in %q", c.Item)
			if rest.Text == "" || strings.IndexAny(rest.Text, ":"+operatorCharacters) == 0 {
				end := len(strings.TrimRight(c.Item[:rest.start], " \t"))
				problem = problem.WithFix("Close the parenthesis", c.Rewrite(Word{"", end}, strings.Repeat(")", open)))
			}
			return rest, problem
		}
		rest = c.at(rest.Text[1:])
	}
	return rest, nil
}

func (c *Clause) parseComparison(rest Word) error {
	after := strings.TrimLeft(rest.Text, operatorCharacters)
	op := Word{rest.Text[:len(rest.Text)-len(after)], rest.start}
	c.Op, c.Literal = op.Text, ParseLiteral(c.at(after).Text)
	switch {
	case c.Op == "=":
		c.Op = "=="
	case c.Op == "":
		return c.malformed("%q has no operator after %q", c.Item, strings.TrimSpace(c.Item[:rest.start]))
	case !slices.Contains(operators, c.Op):
		problem := c.Problem(Invalid, "%q is not an operator", c.Op).Pointing(c.Op).WithHint("use %s", strings.Join(operators, ", "))
		if right, ok := meant[c.Op]; ok {
			problem = problem.WithFix("Use "+right, c.Rewrite(op, right))
		}
		return problem
	}
	if c.Literal.Written == "" {
		return c.malformed("%q has no value after %q", c.Item, op.Text)
	}
	return nil
}

func (c *Clause) parseDirection(rest Word) error {
	if name, minus := strings.CutPrefix(c.Item, "-"); minus && rest.Text == "" {
		return c.malformed("a leading minus is no direction").WithFix("Use "+name+":desc", source.Replace(c.Key, c.Item, name+":desc"))
	}
	direction, colon := strings.CutPrefix(rest.Text, ":")
	c.Op = strings.ToLower(strings.TrimSpace(direction))
	if rest.Text == "" || colon && (c.Op == "asc" || c.Op == "desc") {
		return nil
	}
	problem := c.malformed("%q is not :asc or :desc", rest.Text)
	if near, ok := spelling.Nearest(c.Op, []string{"asc", "desc"}); ok {
		fixed := strings.TrimSpace(c.Item[:rest.start]) + ":" + near
		problem = problem.WithFix("Use "+fixed, source.Replace(c.Key, c.Item, fixed))
	}
	return problem
}

// checkCalls allows one comparison with the baseline and, in a budget, one aggregate, in either order.
func (c Clause) checkCalls() error {
	var comparisons, aggregations int
	for _, call := range c.Term.Calls {
		switch {
		case call.Comparative():
			comparisons++
		case !slices.Contains(aggregates, call.Text):
			return c.unknownFunction(call)
		case c.Key != Expect:
			return c.Problem(Invalid, "%s looks at one row at a time, so it cannot take %s", c.Key, call.Text).
				WithHint("name a column; %s belongs in expect", call.Text)
		case c.JudgesRows():
			return c.Problem(Invalid, "rows is one number, so it has no %s", call.Text).WithHint("write rows alone")
		default:
			aggregations++
		}
	}
	if comparisons > 1 || aggregations > 1 {
		return c.malformed("%q nests more calls than a term can have", c.Item)
	}
	return nil
}

func (c Clause) unknownFunction(call Word) source.Problem {
	known := functions
	if c.Key != Expect {
		known = []string{ChangeCall, DeltaCall}
	}
	problem := c.Problem(Invalid, "%q is not a function", call.Text).Pointing(call.Text).WithHint("use %s", strings.Join(known, ", "))
	near := meant[strings.ToLower(call.Text)]
	if near == "" {
		near, _ = spelling.Nearest(call.Text, known)
	}
	if slices.Contains(known, near) {
		problem = problem.WithFix("Use "+near, c.Rewrite(call, near))
	}
	return problem
}

// MissingBaseline returns the problem of a clause that needs a baseline, in a query without one.
func (c Clause) MissingBaseline() source.Problem {
	return c.Problem(needsBaseline, "%q compares with a baseline, and the query has none", c.Item).
		WithHint("name the trace to compare with in baseline")
}

// Terms lists the words other than columns that the left side of a key's clauses can have.
func Terms(key string, compared bool) (terms []schema.Choice) {
	if key == Expect {
		terms = append(terms, schema.Choice{Value: RowsTerm, Doc: "The number of rows."})
		for _, function := range aggregates {
			terms = append(terms, schema.Choice{Value: function, Doc: "`" + function + "(COLUMN)` is one figure over all the rows."})
		}
	}
	if compared {
		terms = append(terms,
			schema.Choice{Value: ChangeCall, Doc: "`change(TERM)` is its change against the baseline, in percent."},
			schema.Choice{Value: DeltaCall, Doc: "`delta(TERM)` is its value less the baseline's."})
	}
	return terms
}
