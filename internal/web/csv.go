package web

import (
	"encoding/csv"
	"io"
	"mime"
	"net/http"
	"strings"
)

// CSV is a download that spreadsheets open as UTF-8, and in which no cell is taken for a formula.
type CSV struct{ *csv.Writer }

// NewCSV begins the answer. The caller flushes it.
func NewCSV(w http.ResponseWriter, name string) CSV {
	w.Header().Set("Content-Type", "text/csv; charset=utf-8")
	w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": name}))
	w.Header().Set("Cache-Control", "no-store")
	_, _ = io.WriteString(w, "\uFEFF") // the first row fails too
	return CSV{csv.NewWriter(w)}
}

// Row writes one row.
func (c CSV) Row(cells ...string) error {
	for i, cell := range cells {
		if trimmed := strings.TrimSpace(cell); trimmed != "" && strings.ContainsRune("=+-@", rune(trimmed[0])) {
			cells[i] = "'" + cell
		}
	}
	return c.Write(cells)
}
