package tabular

import (
	"slices"
	"strings"
	"time"

	"github.com/samber/lo"
)

// readableName writes a workbook's date as people would name a column: Oct 2026 for a month, or else Oct 15 2026.
func readableName(names []string, i int) string {
	day, isDay := workbookDay(names[i])
	if !isDay {
		return names[i]
	}
	byMonth := !slices.ContainsFunc(names, func(name string) bool {
		other, isDay := workbookDay(name)
		return isDay && other.Day() != 1
	})
	if byMonth {
		return day.Format("Jan 2006")
	}
	return day.Format("Jan 2 2006")
}

func workbookDay(cell string) (day time.Time, ok bool) {
	day, err := time.Parse(time.DateTime, cell)
	return day, err == nil && strings.HasSuffix(cell, " 00:00:00")
}

func readableNames(names []string) []string {
	return lo.Map(names, func(_ string, i int) string { return readableName(names, i) })
}

// groups reports whether upper names groups of the columns that lower names, such as Q1 above Units and Revenue.
func groups(upper, lower row) bool {
	if lower.line != upper.lastLine()+1 || len(upper.cells) < 2 || strings.HasSuffix(upper.cells[0], ":") || !mayName(upper) || !mayName(lower) {
		return false
	}
	for i := 1; i < len(lower.cells); i++ {
		group := upper.cell(i - 1)
		if group != "" && lower.cells[i-1] != "" && lower.cells[i] != "" && (upper.cell(i) == "" || upper.cell(i) == group) {
			return true
		}
	}
	return false
}

// mayName reports whether a row has no number but years.
func mayName(r row) bool {
	return !slices.ContainsFunc(r.cells, func(cell string) bool { return isNumber(cell) && !year.MatchString(cell) })
}

// needsGroups reports whether names are repeated, or are missing or merged where the row above has one.
func needsGroups(upper row, names []string) bool {
	for i, group := range upper.cells {
		if name := (row{cells: names}).cell(i); group != "" && (name == "" || name == group) {
			return true
		}
	}
	return len(lo.FindDuplicates(lo.Compact(names))) > 0
}

// spansColumns tells a row of groups from a title or an export's details, which begin in the first column and stand side by side.
func spansColumns(upper row, names []string) bool {
	if upper.cells[0] == "" {
		return true
	}
	for i, group := range upper.cells {
		continued := i > 0 && upper.cells[i-1] == group
		goesOn := i+1 < len(names) && (upper.cell(i+1) == "" || upper.cell(i+1) == group)
		if isDate(group) || group != "" && !continued && !goesOn {
			return false
		}
	}
	return true
}

// withGroups puts before each name that of its group, which reaches as far as the next group's.
func withGroups(upper row, names []string) []string {
	joined := make([]string, max(len(upper.cells), len(names)))
	copy(joined, names)
	heads := readableNames(upper.cells)
	group := ""
	for i, name := range joined {
		if own := (row{cells: heads}).cell(i); own != "" || name == "" {
			group = own
		}
		if !strings.HasPrefix(Identifier(name, "")+"_", Identifier(group, "")+"_") {
			joined[i] = strings.TrimSpace(group + " " + name)
		}
		// A name that stands alone in the upper row, or is merged down both, starts no group.
		if name == "" || name == group {
			group = ""
		}
	}
	return joined
}

// joinHeader adds the rows of groups above sample[at] to the layout's labels, and returns the index of the topmost.
func (l *layout) joinHeader(sample []row, at int) (top int) {
	for top = at; top > 0; top-- {
		upper := sample[top-1]
		if !groups(upper, row{line: sample[top].line, cells: l.labels}) || !needsGroups(upper, l.labels) && !spansColumns(upper, l.labels) {
			break
		}
		l.labels = withGroups(upper, l.labels)
		l.width = max(l.width, upper.written)
	}
	return top
}
