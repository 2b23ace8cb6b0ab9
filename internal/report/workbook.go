package report

import (
	"archive/zip"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/samber/lo"
	"github.com/xuri/excelize/v2"

	"belfry/ent"
	entattachment "belfry/ent/attachment"
	"belfry/internal/markup"
	"belfry/internal/table"
)

const (
	// maxSheetName is Excel's limit.
	maxSheetName = 31
	// sampleRows is how many rows decide the format and the width of a column.
	sampleRows = 1000
	// A column is as wide as its cells, within these numbers of characters.
	narrowest, widest = 9, 60
)

func (r *Report) writeWorkbook(w io.Writer, content func(id string) io.Reader) (err error) {
	book := &workbook{File: excelize.NewFile(), in: r.Locale(), styles: map[numberFormat]int{}}
	defer func() {
		if closeErr := book.Close(); err == nil {
			err = closeErr
		}
	}()
	taken := map[string]bool{}
	for i, rows := range r.of(entattachment.KindROWS) {
		name := sheetName(r.title(rows, table.Label(rows.Title)), taken)
		if i == 0 {
			err = book.SetSheetName("Sheet1", name)
		} else {
			_, err = book.NewSheet(name)
		}
		if err != nil {
			return err
		}
		if err := book.fill(name, rows, content); err != nil {
			return err
		}
	}
	// The library would gather the whole archive in memory first.
	book.SetZipWriter(func(io.Writer) excelize.ZipWriter { return zip.NewWriter(w) })
	return book.Write(io.Discard)
}

func sheetName(title string, taken map[string]bool) string {
	// A name is counted in UTF-16.
	stem := strings.Map(func(r rune) rune { return lo.Ternary(r > 0xffff, -1, r) }, title)
	name := cmp.Or(tidy(fmt.Sprintf("%.*s", maxSheetName, stem)), "Rows")
	stem = tidy(fmt.Sprintf("%.*s", maxSheetName-4, name))
	for n := 2; taken[strings.ToLower(name)]; n++ {
		name = fmt.Sprint(stem, " ", n)
	}
	taken[strings.ToLower(name)] = true
	return name
}

// workbook is a file that is being filled.
type workbook struct {
	*excelize.File
	in     table.Locale
	styles map[numberFormat]int
}

// fill writes stored rows to a sheet. It reads the first of them twice, since formats and widths must be known beforehand.
func (b *workbook) fill(name string, rows *ent.Attachment, content func(id string) io.Reader) error {
	var settings []table.Setting
	_ = json.Unmarshal(rows.Formats, &settings) // most rows have none
	names, sample, err := table.First(content(rows.ID), sampleRows)
	if err != nil {
		return err
	}
	columns := table.Describe(names, sample, settings)
	sheet, err := b.NewStreamWriter(name)
	if err != nil {
		return err
	}
	if err := b.writeHeader(sheet, columns, sample); err != nil {
		return err
	}
	line := 0
	err = table.Each(content(rows.ID), func(cells []any) error {
		line++
		if line == 1 {
			return nil
		}
		for at, column := range columns {
			cells[at] = b.cell(column, cells[at], line > sampleRows+1)
		}
		return sheet.SetRow("A"+strconv.Itoa(line), cells)
	})
	if err != nil {
		return err
	}
	return sheet.Flush()
}

func (b *workbook) writeHeader(sheet *excelize.StreamWriter, columns []table.Column, sample [][]any) error {
	header := make([]any, len(columns))
	for at, column := range columns {
		if err := sheet.SetColWidth(at+1, at+1, b.widthOf(column, sample, at)); err != nil {
			return err
		}
		style, err := b.NewStyle(&excelize.Style{
			Font:      &excelize.Font{Bold: true},
			Fill:      excelize.Fill{Type: "pattern", Pattern: 1, Color: []string{"EDF0F7"}},
			Alignment: &excelize.Alignment{Horizontal: lo.Ternary(column.Type == table.TypeText, "left", "right")},
		})
		if err != nil {
			return err
		}
		header[at] = excelize.Cell{StyleID: style, Value: column.Label}
	}
	frozen := &excelize.Panes{Freeze: true, YSplit: 1, TopLeftCell: "A2", ActivePane: "bottomLeft"}
	if err := sheet.SetPanes(frozen); err != nil {
		return err
	}
	return sheet.SetRow("A1", header)
}

// widthOf leaves some room for later rows, since Excel shows ### for a number that does not fit.
func (b *workbook) widthOf(column table.Column, sample [][]any, at int) float64 {
	longest := markup.Columns(column.Label)
	for _, row := range sample {
		longest = max(longest, markup.Columns(fmt.Sprintf("%.*s", widest, column.Write(row[at], b.in))))
	}
	return float64(lo.Clamp(longest+4, narrowest, widest))
}
