package tmpl

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

const (
	// maxDepth is where nested values stop being laid out, and are shown as JSON.
	maxDepth   = 6
	maxColumns = 12
)

// readable lays a JSON value out as Markdown: fields as labelled lines, records as a table.
func readable(node gjson.Result) string {
	if node.Type != gjson.JSON {
		return scalar(node)
	}
	if table, ok := asTable(node); ok {
		return table
	}
	var out strings.Builder
	if node.IsArray() {
		writeList(&out, node, 0)
		return strings.TrimSpace(out.String())
	}
	for key, value := range node.ForEach {
		out.WriteString("**" + key.Str + ":**")
		if table, ok := asTable(value); ok {
			out.WriteString("\n\n" + table + "\n")
		} else if value.Type == gjson.JSON {
			out.WriteString("\n\n")
			writeList(&out, value, 0)
		} else if text := scalar(value); strings.Contains(text, "\n") {
			out.WriteString("\n\n" + text + "\n")
		} else {
			out.WriteString(" " + text + "\n")
		}
		out.WriteString("\n")
	}
	return strings.TrimSpace(out.String())
}

func writeList(out *strings.Builder, node gjson.Result, depth int) {
	indent := strings.Repeat("  ", depth)
	for key, value := range node.ForEach {
		out.WriteString(indent + "-")
		if node.IsObject() {
			out.WriteString(" **" + key.Str + ":**")
		}
		if value.Type == gjson.JSON && depth < maxDepth {
			out.WriteString("\n")
			writeList(out, value, depth+1)
			continue
		}
		out.WriteString(" " + strings.ReplaceAll(scalar(value), "\n", "\n  "+indent) + "\n")
	}
}

var cellText = strings.NewReplacer("|", `\|`, "\r", "", "\n", " ")

// asTable lays out a list of flat objects with few keys.
func asTable(node gjson.Result) (string, bool) {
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
	writeRow := func(cell func(column string) string) {
		for _, column := range columns {
			out.WriteString("| " + cellText.Replace(cell(column)) + " ")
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
