package markup

import (
	"regexp"
	"slices"
	"strings"
)

var (
	tableRule = regexp.MustCompile(`^[>\s]*\|?(\s*:?-+:?\s*\|)+(\s*:?-+:?\s*)?\s*$|^[>\s]*\|\s*:?-+:?\s*$`)
	fenceLine = regexp.MustCompile("^[>\\s]*(```|~~~)")
	// pipeOrCode finds each pipe, alone or within code, and passes over escapes.
	pipeOrCode = regexp.MustCompile("\\\\.|``.+?``|`[^`]+`|\\|")
	barePipe   = regexp.MustCompile(`\\?\|`)
)

var (
	quantity = regexp.MustCompile(`^[-+−(▲▼ ]*\p{Sc}? ?\d[\d.,\x{a0}\x{202f}' ]*(?:%|\p{Sc}|[kKM]|원|건|명|개)?†?\)?$`)
	date     = regexp.MustCompile(`^\d{2,4}[-.년]`)
)

// holdsQuantities reports whether a column has numbers and nothing else. Writers of Markdown seldom align those.
func holdsQuantities(rows [][][]Span, at int) bool {
	found := false
	for _, row := range rows {
		cell := Visible(row[at])
		isGap := strings.Trim(cell, "-–— ") == ""
		if !isGap && !quantity.MatchString(cell) {
			return false
		}
		found = found || !isGap
	}
	return found
}

// mendTables escapes the pipes that would give a row more cells than its table has columns. GFM drops those cells.
func mendTables(source string) string {
	if !strings.Contains(source, "|") {
		return source
	}
	lines := strings.Split(source, "\n")
	columns, fenced := 0, false
	for i, line := range lines {
		switch {
		case fenceLine.MatchString(line):
			columns, fenced = 0, !fenced
		case fenced || strings.Trim(line, "> \t") == "":
			columns = 0
		case columns > 0:
			lines[i] = mendRow(line, columns, true)
		case i > 0 && tableRule.MatchString(line):
			columns = len(strings.Split(strings.Trim(line, ">| \t"), "|"))
			lines[i-1] = mendRow(lines[i-1], columns, false)
		}
	}
	return strings.Join(lines, "\n")
}

// mendRow first takes the pipes in code for text, and then, if join is set, those after the start of the last cell.
func mendRow(row string, columns int, join bool) string {
	if len(separators(row)) < columns {
		return row
	}
	row = pipeOrCode.ReplaceAllStringFunc(row, func(match string) string {
		if match[0] != '`' {
			return match
		}
		return barePipe.ReplaceAllString(match, `\|`)
	})
	if pipes := separators(row); join && len(pipes) >= columns {
		for _, at := range slices.Backward(pipes[columns-1:]) {
			row = row[:at] + `\` + row[at:]
		}
	}
	return row
}

// separators returns where a row's pipes stand between two cells.
func separators(row string) (at []int) {
	first, last := len(row)-len(strings.TrimLeft(row, "> \t")), len(strings.TrimRight(row, " \t"))-1
	for i := first + 1; i < last; i++ {
		if row[i] == '|' && row[i-1] != '\\' {
			at = append(at, i)
		}
	}
	return at
}
