package plan

import (
	"encoding/json"
	"strings"

	"github.com/samber/lo"
	"github.com/tidwall/gjson"

	"belfry/internal/document"
	"belfry/internal/table"
	"belfry/internal/tmpl"
)

// blocks fills the result's template again, with a typed block for each query's rows that it names. It is nil if there are none.
func (p *Plan) blocks(vars *tmpl.Vars, in table.Locale) []document.Block {
	if jsonTemplate.MatchString(p.result) {
		return nil
	}
	var weaver document.Weaver
	markdown := tmpl.RenderMarkdown(p.result, vars, func(value tmpl.Value) string {
		path := strings.Split(strings.TrimSuffix(value.Name, ".rows"), ".")
		if len(path) != 2 || path[0] != "steps" || p.byKey[path[1]].Action.SQL == nil || !isTable(vars.Steps[path[1]]) {
			return p.insert(value)
		}
		return weaver.Insert(blockOfTable(vars.Steps[path[1]], in))
	})
	if !weaver.HasInsets() {
		return nil
	}
	return weaver.Blocks(markdown)
}

// isTable is false for the output of a step that was skipped, or that ran for each item of a list.
func isTable(output json.RawMessage) bool { return gjson.GetBytes(output, "columns").IsArray() }

func blockOfTable(output json.RawMessage, in table.Locale) document.Block {
	columns, rows := ReadTable(gjson.ParseBytes(output))
	return document.OfRows(columns, rows, in)
}

// ReadTable reads what Table wrote.
func ReadTable(output gjson.Result) (columns []string, rows [][]any) {
	columns = lo.Map(output.Get("columns").Array(), func(name gjson.Result, _ int) string { return name.Str })
	for _, row := range output.Get("rows").Array() {
		values := row.Get("@values").Array()
		cells := make([]any, len(columns))
		for at := range cells {
			cells[at] = tmpl.Value{JSON: lo.NthOrEmpty(values, at).Raw}.Native()
		}
		rows = append(rows, cells)
	}
	return columns, rows
}
