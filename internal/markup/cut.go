package markup

import (
	"slices"
	"strings"

	"github.com/samber/lo"
)

// Start returns the first blocks, with about so many bytes of text. It cuts between rows or words, and never within a number.
func Start(blocks []Block, bytes int) (start []Block) {
	for _, block := range blocks {
		if block.Kind == Table {
			rows := 0
			for ; rows < len(block.Rows) && rowSize(block.Rows[rows]) <= bytes; rows++ {
				bytes -= rowSize(block.Rows[rows])
			}
			if rows == len(block.Rows) {
				start = append(start, block)
				continue
			}
			if rows > 1 {
				block.Rows = block.Rows[:rows]
				start = append(start, block)
			}
			return start
		}
		text := Visible(block.Spans)
		if len(text) < bytes {
			start = append(start, block)
			bytes -= len(text) + 1
			continue
		}
		if end := strings.LastIndexAny(text[:max(bytes, 0)], " \n"); end > 0 {
			start = append(start, slice(block, 0, end))
		}
		return start
	}
	return start
}

func rowSize(row [][]Span) int {
	return lo.SumBy(row, func(cell []Span) int { return len(Visible(cell)) + 1 })
}

// SplitColumns makes several tables of one that needs more than a width, in characters. Each repeats the first column.
// Any other block is returned as it is.
func SplitColumns(table Block, width int) []Block {
	if table.Kind != Table {
		return []Block{table}
	}
	var parts []Block
	picked := []int{0}
	used := leastWidth(table, 0)
	for at := 1; at < len(table.Right); at++ {
		needed := leastWidth(table, at)
		if used+needed > width && len(picked) > 1 {
			parts = append(parts, withColumns(table, picked))
			picked = []int{0}
			used = leastWidth(table, 0)
		}
		picked = append(picked, at)
		used += needed
	}
	parts = append(parts, withColumns(table, picked))
	for i := 1; i < len(parts); i++ {
		parts[i].Marker = ""
	}
	return parts
}

// leastWidth is that of a column's longest word, with the gap to the next column.
func leastWidth(table Block, at int) int {
	const gap, longestWord = 2, 30
	width := 0
	for _, row := range table.Rows {
		for word := range strings.FieldsSeq(Visible(row[at])) {
			width = max(width, Columns(word))
		}
	}
	return min(width, longestWord) + gap
}

func withColumns(table Block, picked []int) Block {
	part := table
	part.Right = lo.Map(picked, func(at, _ int) bool { return table.Right[at] })
	part.Rows = slices.Clone(table.Rows)
	for i, row := range table.Rows {
		part.Rows[i] = lo.Map(picked, func(at, _ int) []Span { return row[at] })
	}
	return part
}
