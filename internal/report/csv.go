package report

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"github.com/samber/lo"

	"belfry/internal/table"
	"belfry/internal/web"
)

// writeCSV writes numbers as they are, and text so that none is taken for a formula. German Excel expects semicolons and decimal commas.
func writeCSV(w io.Writer, packed io.Reader, german bool) error {
	out := web.SpreadsheetCSV(w)
	if german {
		out.Comma = ';'
	}
	err := table.Each(packed, func(cells []any) error {
		return out.Write(lo.Map(cells, func(cell any, _ int) string {
			if n, ok := cell.(json.Number); ok {
				return lo.Ternary(german, strings.Replace(string(n), ".", ",", 1), string(n))
			}
			return web.AsText(text(cell))
		}))
	})
	if err != nil {
		return err
	}
	out.Flush()
	return out.Error()
}

func text(cell any) string {
	if cell == nil {
		return ""
	}
	return fmt.Sprint(cell)
}
