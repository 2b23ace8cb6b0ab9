package plan

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"belfry/internal/apperr"
	"belfry/internal/document"
	"belfry/internal/markup"
	"belfry/internal/plainjson"
	"belfry/internal/table"
	"belfry/internal/tmpl"
)

// Result is what a flow that ran to its end gives.
type Result struct {
	Text string
	// Data is the last step's output, when that is an object or a list.
	Data json.RawMessage
	// Blocks gives the result as a report, if it has the rows of a query. Otherwise it returns nothing.
	Blocks func(table.Locale) []document.Block
	// Plain says that a program wrote the last step's output.
	Plain bool
	// NothingToReport is true when every step at the end of the graph was skipped.
	NothingToReport bool
}

func (p *Plan) conclude(e *execution, top []*Node, outcomes map[string]outcome) (Result, error) {
	var last *Node
	var keys []string
	for _, n := range top {
		keys = append(keys, n.Key)
		followed := slices.ContainsFunc(top, func(other *Node) bool { return slices.Contains(other.waits, n) })
		// A chart is attached to the result. It is the result itself only when no other step ends the flow.
		if !followed && !outcomes[n.Key].skipped && (last == nil || n.Action.Chart == nil) {
			last = n
		}
	}
	if last == nil {
		return Result{NothingToReport: true}, nil
	}
	output := outcomes[last.Key].output
	result := Result{Text: Readable(last.Action.Kind(), output), Plain: byProgram(last.Action.Kind())}
	if gjson.ParseBytes(output).Type == gjson.JSON {
		result.Data = output
	}
	result.Blocks = func(in table.Locale) []document.Block {
		if last.Action.SQL == nil || !isTable(output) {
			return nil
		}
		return []document.Block{blockOfTable(output, in)}
	}
	if p.result != "" {
		vars := e.variables(keys, scope{outer: outcomes})
		if err := missing(p.resultReads, vars, outcomes); err != nil {
			return Result{}, apperr.Under("result", err)
		}
		result = Result{Text: tmpl.RenderMarkdown(p.result, vars, p.insert)}
		result.Blocks = func(in table.Locale) []document.Block { return p.blocks(vars, in) }
	}
	if strings.TrimSpace(result.Text) == "" {
		return Result{}, apperr.Invalid("result", "is empty")
	}
	return result, nil
}

// insert writes a value into the result's template, which is Markdown unless it is JSON.
func (p *Plan) insert(value tmpl.Value) string {
	path := strings.Split(value.Name, ".")
	if value.JSON == "" || path[0] != "steps" {
		return value.Text
	}
	kind := p.byKey[path[1]].Action.Kind()
	if value.JSON[0] == '"' && byProgram(kind) && !jsonTemplate.MatchString(p.result) {
		return markup.Literal(value.Text)
	}
	return Readable(kind, json.RawMessage(value.JSON))
}

var jsonTemplate = regexp.MustCompile(`^(\[\s*)?\{\s*"`)

func byProgram(kind string) bool { return kind == "sql" || kind == "http" || kind == "script" }

// Readable gives a step's output for people: text as it is, the rest as Markdown, with rows as a table.
func Readable(kind string, output json.RawMessage) string {
	switch value := gjson.ParseBytes(output); {
	case value.Type == gjson.Number:
		return value.Raw
	case value.Type != gjson.JSON:
		return value.String()
	case value.Raw == "[]":
		return "No items."
	}
	return tmpl.Render("{{result}}", &tmpl.Vars{Data: output, Plain: byProgram(kind)})
}

// Parse makes a step's output from text: a JSON object or list as such, so that later steps can read its fields.
// JSON that is nested too deeply stays text.
func Parse(text string) json.RawMessage {
	text = strings.TrimSpace(strings.ToValidUTF8(text, "\uFFFD"))
	if apperr.Nesting("", text) == nil && json.Valid([]byte(text)) && gjson.Parse(text).Type == gjson.JSON {
		return json.RawMessage(text)
	}
	return plainjson.Encode(text)
}

// Table is the output of an SQL step. Each row is an object whose keys keep the order of the columns.
func Table(columns []string, rows [][]any) (json.RawMessage, error) {
	for i, name := range columns {
		if slices.Contains(columns[:i], name) {
			return nil, apperr.Invalid("", "two columns are called %s; name them apart with AS", name)
		}
	}
	objects := make([]json.RawMessage, len(rows))
	size := 0
	for i, row := range rows {
		if size > MaxOutput {
			return nil, apperr.Limit("", "its output is over the limit of %d bytes", MaxOutput)
		}
		object := []byte{'{'}
		for j, cell := range row {
			if j > 0 {
				object = append(object, ',')
			}
			object = append(object, plainjson.Encode(columns[j])...)
			object = append(object, ':')
			object = append(object, plainjson.Encode(cell)...)
		}
		size += len(object)
		objects[i] = append(object, '}')
	}
	return plainjson.Encode(map[string]any{"rows": objects, "columns": columns, "count": len(rows)}), nil
}
