package web

import (
	"encoding/csv"
	"io"
	"mime"
	"net/http"
	"strings"
	"unicode"
	"unicode/utf8"
)

// CSV is a download that spreadsheets open as UTF-8, and in which no cell is taken for a formula.
type CSV struct{ *csv.Writer }

// NewCSV begins the answer. The caller flushes it.
func NewCSV(w http.ResponseWriter, name string) CSV {
	w.Header().Set("Content-Type", "text/csv; charset=utf-8")
	w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": name}))
	w.Header().Set("Cache-Control", "no-store")
	return SpreadsheetCSV(w)
}

// SpreadsheetCSV begins such a file.
func SpreadsheetCSV(w io.Writer) CSV {
	// Without a byte order mark, Excel reads the file in the system's legacy code page.
	_, _ = io.WriteString(w, "\uFEFF") // an error shows again at the first row
	return CSV{csv.NewWriter(w)}
}

// Row writes one row.
func (c CSV) Row(cells ...string) error {
	for i, cell := range cells {
		cells[i] = AsText(cell)
	}
	return c.Write(cells)
}

// AsText puts an apostrophe before what a spreadsheet would take for a formula, and so also
// before an apostrophe: dropping one at the start always gives the text back.
func AsText(text string) string {
	first, _ := utf8.DecodeRuneInString(strings.TrimLeftFunc(text, unicode.IsSpace))
	if strings.ContainsRune("=+-@＝＋－＠", first) || strings.IndexAny(text, "'\t\r") == 0 {
		return "'" + text
	}
	return text
}
