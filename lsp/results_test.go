package lsp

import (
	"slices"
	"testing"

	"veloq-lsp/lsp/internal/lsptest"
)

type page struct {
	Version, Offset, Count, Matched int
	Columns                         []struct{ Name, Type string }
	Rows                            [][]any
	Data                            object
	Error                           *struct{ Code string }
}

// column returns a column's type, and then its cells.
func (p page) column(name string) []any {
	i := slices.IndexFunc(p.Columns, func(c struct{ Name, Type string }) bool { return c.Name == name })
	if i < 0 {
		return nil
	}
	cells := []any{p.Columns[i].Type}
	for _, row := range p.Rows {
		cells = append(cells, row[i])
	}
	return cells
}

func TestResultPages(t *testing.T) {
	e := start(t, lsptest.Config{})
	b := openSpec(e, basicSpec+"    limit: 4\n  broken: {verb: stats, type: kernal}\n  data: {verb: schema, target: stats}\n")
	b.Replace("2.5ms", "0.5ms")
	ask := func(query string, offset, limit int) (p page) {
		e.Call("veloq/result", object{"uri": b.URI, "query": query, "offset": offset, "limit": limit}, &p)
		return p
	}
	p := ask("slow", 1, 2) // It waits for the trace.
	wantEqual(t, []int{p.Version, p.Offset, p.Count, p.Matched}, []int{2, 1, 4, 5})
	wantEqual(t, p.column("start_ns"), []any{"timestamp", "1712195495200000001", "1712195495300000001"})
	wantEqual(t, p.column("name"), []any{"text", "relu", "gemm"})
	wantEqual(t, ask("slow", 9, 0).Rows, [][]any{})
	wantEqual(t, ask("hot", 0, 0).column("share_pct"), []any{"percent", 60.0, 40.0})
	wantEqual(t, ask("broken", 0, 0).Error, &struct{ Code string }{"pytorch.query.unknown-type"})
	if data := ask("data", 0, 0).Data; len(data) == 0 {
		t.Error("a verb without a table has no data")
	}
	wantError(t, e.Try("veloq/result", object{"uri": b.URI, "query": "nope"}), -32602, "nope")

	b.AwaitCodes("pytorch.query.unknown-type")
	type entry struct {
		Name   string
		Failed bool
	}
	var listed struct{ Answers []entry }
	e.Call("veloq/answers", object{"uri": b.URI}, &listed)
	wantEqual(t, listed.Answers, []entry{{"hot", false}, {"slow", false}, {"broken", true}, {"data", false}})
}

func TestRenderAndOpenRow(t *testing.T) {
	e := start(t, lsptest.Config{})
	b := openSpec(e, basicSpec)
	b.AwaitCodes()
	var rendered struct{ Content string }
	for format, want := range map[string]string{"html": "<table", "text": "9.00 ms", "markdown": "| gemm", "csv": "9000000"} {
		e.Call("veloq/render", object{"uri": b.URI, "query": "hot", "format": format}, &rendered)
		wantText(t, rendered.Content, want)
	}
	e.Call("veloq/render", object{"uri": b.URI, "format": "text"}, &rendered)
	wantText(t, rendered.Content, "hot", "slow")
	wantError(t, e.Try("veloq/render", object{"uri": b.URI, "format": "pdf"}), -32602, "html")

	var opened struct {
		Location *lsptest.Location
		Edit     lsptest.WorkspaceEdit
	}
	wantError(t, e.Try("veloq/openRow", object{"uri": b.URI, "query": "hot", "row": 2}), -32602, "row 2")
	e.Call("veloq/openRow", object{"uri": b.URI, "query": "hot", "row": 1}, &opened)
	wantEqual(t, opened.Location, nil)
	b.Apply(opened.Edit)
	b.AwaitCodes()
	wantText(t, b.Text(), "relu")
}

func TestCodeLenses(t *testing.T) {
	e := start(t, lsptest.Config{Settings: object{"codeLens": true, "cacheSize": "1 GB", "memoryLimit": "512MiB"}})
	b := openSpec(e, basicSpec)
	e.AwaitMessage("workspace/codeLens/refresh", nil)
	b.AwaitCodes()
	var lenses []struct {
		Range   lsptest.Range
		Command struct {
			Command   string
			Arguments []string
		}
	}
	if e.Call("textDocument/codeLens", b.Params(nil), &lenses); len(lenses) != 2 {
		t.Fatalf("got the lenses %+v", lenses)
	}
	wantEqual(t, lenses[1].Range.Start, b.Find("slow").Start)
	wantEqual(t, append(lenses[1].Command.Arguments, lenses[1].Command.Command), []string{b.URI, "slow", "veloq.showResults"})
}
