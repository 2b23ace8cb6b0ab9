package tmpl

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"belfry/internal/markup"
)

const (
	// maxDepth is where nested values stop being laid out, and are shown as JSON.
	maxDepth   = 6
	maxColumns = 30
)

// layout writes a JSON value as Markdown. With plain, its strings are a program's and not Markdown themselves.
type layout struct{ plain bool }

func (l layout) text(node gjson.Result) string {
	if l.plain || node.Type == gjson.JSON {
		return strings.TrimSpace(markup.Literal(scalar(node)))
	}
	return scalar(node)
}

// readable gives fields as labelled lines, and records as a table.
func (l layout) readable(node gjson.Result) string {
	if node.Type != gjson.JSON {
		return scalar(node)
	}
	if rows := node.Get("rows"); rows.IsArray() && node.Get("columns").IsArray() && node.Get("count").Exists() && len(node.Map()) == 3 {
		if !rows.Get("0").Exists() {
			return "No rows."
		}
		return layout{plain: true}.readable(rows)
	}
	if table, ok := l.asTable(node); ok {
		return table
	}
	var out strings.Builder
	if node.IsArray() {
		l.writeList(&out, node, 0)
		return strings.TrimSpace(out.String())
	}
	for key, value := range node.ForEach {
		out.WriteString("**" + markup.Inline(key.Str) + ":**")
		if table, ok := l.asTable(value); ok {
			out.WriteString("\n\n" + table + "\n")
		} else if value.Type == gjson.JSON {
			out.WriteString("\n\n")
			l.writeList(&out, value, 0)
		} else if text := l.text(value); strings.Contains(text, "\n") {
			out.WriteString("\n\n" + text + "\n")
		} else {
			out.WriteString(" " + text + "\n")
		}
		out.WriteString("\n")
	}
	return strings.TrimSpace(out.String())
}

func (l layout) writeList(out *strings.Builder, node gjson.Result, depth int) {
	indent := strings.Repeat("  ", depth)
	for key, value := range node.ForEach {
		out.WriteString(indent + "-")
		if node.IsObject() {
			out.WriteString(" **" + markup.Inline(key.Str) + ":**")
		}
		if value.Type == gjson.JSON && depth < maxDepth {
			out.WriteString("\n")
			l.writeList(out, value, depth+1)
			continue
		}
		text := " " + l.text(value)
		if strings.HasPrefix(text, " ```") {
			text = "\n" + text[1:]
		}
		out.WriteString(strings.ReplaceAll(text, "\n", "\n  "+indent) + "\n")
	}
}

var cellText = strings.NewReplacer("|", `\|`, "\r", "", "\n", " ")

// asTable lays out a list of flat objects with few keys.
func (l layout) asTable(node gjson.Result) (string, bool) {
	if !node.IsArray() {
		return "", false
	}
	var columns []string
	for _, row := range node.ForEach {
		if !row.IsObject() {
			return "", false
		}
		for key, value := range row.ForEach {
			if !slices.Contains(columns, key.Str) {
				columns = append(columns, key.Str)
			}
			if value.Type == gjson.JSON || len(columns) > maxColumns {
				return "", false
			}
		}
	}
	if len(columns) == 0 {
		return "", false
	}
	var out strings.Builder
	escape := cellText.Replace
	if l.plain {
		escape = markup.Inline
	}
	writeRow := func(cell func(column string) string) {
		for _, column := range columns {
			out.WriteString("| " + escape(cell(column)) + " ")
		}
		out.WriteString("|\n")
	}
	writeRow(func(column string) string { return column })
	writeRow(func(string) string { return "---" })
	for _, row := range node.ForEach {
		writeRow(func(column string) string { return scalar(row.Get(gjson.Escape(column))) })
	}
	return strings.TrimSuffix(out.String(), "\n"), true
}
