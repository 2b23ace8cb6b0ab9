package report

import (
	"archive/zip"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/samber/lo"
	"github.com/xuri/excelize/v2"

	entattachment "belfry/ent/attachment"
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

// The limits of Excel.
const (
	maxSheetName = 31
	maxDigits    = 15
)

func (r *Report) writeWorkbook(w io.Writer, content func(id string) io.Reader) (err error) {
	book := excelize.NewFile()
	defer func() {
		if closeErr := book.Close(); err == nil {
			err = closeErr
		}
	}()
	// These styles are valid. 14 and 22 are a date and a time as the reader's own settings write them.
	head, _ := book.NewStyle(&excelize.Style{Font: &excelize.Font{Bold: true}})
	day, _ := book.NewStyle(&excelize.Style{NumFmt: 14})
	moment, _ := book.NewStyle(&excelize.Style{NumFmt: 22})
	timeStyles := map[string]int{time.DateOnly: day, time.DateTime: moment, "2006-01-02T15:04:05": moment}
	taken := map[string]bool{}
	for i, table := range r.of(entattachment.KindROWS) {
		name := sheetName(r.title(table), taken)
		if i == 0 {
			err = book.SetSheetName("Sheet1", name)
		} else {
			_, err = book.NewSheet(name)
		}
		if err != nil {
			return err
		}
		sheet, err := book.NewStreamWriter(name)
		if err != nil {
			return err
		}
		if err := fillSheet(sheet, content(table.ID), head, timeStyles); err != nil {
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
	stem = cmp.Or(tidy(fmt.Sprintf("%.*s", maxSheetName-4, stem)), "Rows")
	name := stem
	for n := 2; taken[strings.ToLower(name)]; n++ {
		name = fmt.Sprint(stem, " ", n)
	}
	taken[strings.ToLower(name)] = true
	return name
}

// fillSheet writes packed rows to a sheet. head is the style of the header, and times has a style for each layout of a time.
func fillSheet(sheet *excelize.StreamWriter, packed io.Reader, head int, times map[string]int) error {
	line := 0
	err := table.Each(packed, func(cells []any) error {
		line++
		if line == 1 {
			return writeHeader(sheet, cells, head)
		}
		return sheet.SetRow("A"+strconv.Itoa(line), lo.Map(cells, func(cell any, _ int) any { return typed(cell, times) }))
	})
	if err != nil {
		return err
	}
	return sheet.Flush()
}

func writeHeader(sheet *excelize.StreamWriter, names []any, style int) error {
	if err := sheet.SetColWidth(1, max(1, len(names)), 18); err != nil {
		return err
	}
	frozen := &excelize.Panes{Freeze: true, YSplit: 1, TopLeftCell: "A2", ActivePane: "bottomLeft"}
	if err := sheet.SetPanes(frozen); err != nil {
		return err
	}
	return sheet.SetRow("A1", names, excelize.RowOpts{StyleID: style})
}

// typed gives a cell the type that Excel should show. A whole number that Excel would round stays text.
func typed(cell any, times map[string]int) any {
	switch value := cell.(type) {
	case json.Number:
		if _, err := value.Int64(); err == nil && len(strings.TrimPrefix(string(value), "-")) > maxDigits {
			return string(value)
		}
		number, _ := value.Float64()
		return number
	case string:
		for layout, style := range times {
			if len(layout) != len(value) || value[4] != '-' {
				continue
			}
			if at, err := time.Parse(layout, value); err == nil && at.Year() > 1900 {
				return excelize.Cell{StyleID: style, Value: at}
			}
		}
	}
	return cell
}
