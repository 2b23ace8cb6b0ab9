package tabular

import (
	"archive/zip"
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/xuri/excelize/v2"

	"belfry/internal/apperr"
	"belfry/internal/i18n"
	"belfry/internal/source/sqlread"
)

func sample(name string) string { return string(lo.Must(os.ReadFile("testdata/" + name))) }

func TestAFileGivesItsRightTableAndNamesWhatChanged(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		content   string
		rows      int
		sum, note string
	}{
		{sample("total-then-note.csv"), 2, "42", "notes from line 6"},
		{sample("subtotals.csv"), 4, "33", "lines 4, 7, 8"},
		{sample("leading-zero-amount.csv"), 3, "3505.5", "leading zeros"},
		{sample("gap-then-text.csv"), 5, "12", `"TBD"`},
		{sample("short-year-first.csv"), 3, "2950", "read as 2027-03-14"},
		{sample("merged.xlsx"), 3, "47", "merged"},
		{"Ort;Betrag\nA;1,5\nB;2,5\nZwischensumme;4,0\nC;1\nSumme Süd;1\nGesamt;5\nQuelle: eigene Zählung\n", 3, "5", "lines 4, 6, 7"},
		{"지역,품목,매출\n서울,차,10\n서울,쌀,5\n서울,소계,15\n부산,차,3\n부산,소계,3\n합 계,,18\n", 3, "18", "lines 4, 6, 7"},
		{"Day,Sales\n46431,1\n46432,2\n", 2, "3", "date serial numbers"},
		{"Preis;Menge\n1,5;1.200E+03\n2,5;3\n", 2, "1203", ""},
		{"Preis;Menge\n1,5;1,200\n2,5;3\n", 2, "4.2", `"1,200" was read as 1.2`},
		{"Ort;Menge\n;-\nA;1\nB;2\n", 2, "3", "Line 2 holds units"},
		{"Details,Values\nItem,Amount\nA,1\nB,2\n", 2, "3", "names are on line 2"},
		{"Region,Sales\nTotal,42\nNorth,10\nSouth,32\n", 2, "42", "line 2"},
	} {
		tables, _, err := load(t, c.content, Options{})
		require.NoError(t, err, c.content)
		assert.Equal(t, c.rows, tables[0].Rows, c.content)
		assert.Equal(t, c.sum, lo.LastOrEmpty(tables[0].Columns).Sum, c.content)
		assert.Contains(t, i18n.Join(tables[0].Notes, " ").String(), c.note)
	}
}

func TestFilesThatLackSomethingAreRead(t *testing.T) {
	t.Parallel()
	_, rows, err := load(t, sample("unnamed-last-column.csv"), Options{})
	require.NoError(t, err)
	assert.Equal(t, []any{"2027-03-15", "Refund", 8.0, "CR"}, rows[1])
	_, rows, err = load(t, sample("cp949.csv"), Options{Encoding: "CP949"})
	require.NoError(t, err)
	assert.Equal(t, []any{"서울", int64(1200)}, rows[0])
	_, rows, err = load(t, sample("merged.xlsx"), Options{})
	require.NoError(t, err)
	assert.Equal(t, []any{"North", "Rice", int64(5)}, rows[1])

	tables, _, err := load(t, sample("two-sheets.xlsx"), Options{SheetOptions: keep.opts})
	require.NoError(t, err)
	assert.Equal(t, []int{2, 3}, []int{tables[0].Rows, tables[1].Rows})
	tables, _, err = load(t, sample("two-sheets.xlsx"), Options{Sheets: map[string]SheetOptions{"Orders": {Skip: true}, "Summary": {HeaderRow: new(1), Table: "Costs", SummaryRows: KeepDoubtful}}})
	require.NoError(t, err)
	assert.Equal(t, []any{1, "costs", 2}, []any{len(tables), tables[0].Name, tables[0].Rows})
}

// rewritten is a workbook with some of its XML replaced.
func rewritten(book *excelize.File, pairs ...string) string {
	packed := lo.Must(book.WriteToBuffer()).Bytes()
	var out bytes.Buffer
	from, to := lo.Must(zip.NewReader(bytes.NewReader(packed), int64(len(packed)))), zip.NewWriter(&out)
	for _, file := range from.File {
		lo.Must(strings.NewReplacer(pairs...).WriteString(lo.Must(to.Create(file.Name)), string(lo.Must(fs.ReadFile(from, file.Name)))))
	}
	lo.Must0(to.Close())
	return out.String()
}

func TestOddWorkbooks(t *testing.T) {
	t.Parallel()
	book := excelize.NewFile()
	require.NoError(t, book.SetWorkbookProps(&excelize.WorkbookPropsOptions{Date1904: new(true)}))
	require.NoError(t, book.SetSheetRow("Sheet1", "A1", &[]any{"Day", "Net", "Gross"}))
	require.NoError(t, book.SetSheetRow("Sheet1", "A2", &[]any{44998, 10}))
	require.NoError(t, book.SetCellStyle("Sheet1", "A2", "A2", lo.Must(book.NewStyle(&excelize.Style{NumFmt: 14}))))
	require.NoError(t, book.SetCellFormula("Sheet1", "C2", "B2*2"))
	for _, flag := range []string{`date1904="true"`, `date1904="1"`} {
		tables, rows, err := load(t, rewritten(book, `<c r="B2"`, `<c r="B2" s=""`, ` t="str"`, "", `date1904="true"`, flag), Options{})
		require.NoError(t, err)
		assert.Equal(t, [][]any{{"2027-03-14", int64(10), nil}}, rows)
		assert.Contains(t, i18n.Join(tables[0].Notes, " ").String(), "no stored value are empty: 1, the first in C2")
	}
}

func TestASheetWhoseTableExistsAsks(t *testing.T) {
	t.Parallel()
	target := filepath.Join(t.TempDir(), "tables.sqlite")
	again := func(conflict Conflict) ([]Table, error) {
		return Import(t.Context(), target, "testdata/merged.xlsx", "march.xlsx", Options{SheetOptions: SheetOptions{OnConflict: conflict}})
	}
	count := func(table string) any {
		return lo.Must(sqlread.File(target).Query(t.Context(), sqlread.Query{SQL: "SELECT count(*) FROM " + table})).Rows[0][0]
	}
	lo.Must(again(""))
	_, err := again("")
	assert.Equal(t, "onConflict", apperr.As(err).Field)
	lo.Must(again(Append))
	assert.EqualValues(t, 6, count("orders"))
	assert.Equal(t, "orders_2", lo.Must(again(Rename))[0].Name)
	lo.Must(again(Replace))
	assert.EqualValues(t, 3, count("orders"))

	asked := lo.Must(Import(t.Context(), target, "testdata/two-sheets.xlsx", "x.xlsx", Options{Preview: true, Sheets: map[string]SheetOptions{"Summary": {HeaderRow: new(9)}}}))
	assert.True(t, asked[0].Exists)
	assert.Equal(t, "headerRow", asked[1].Question.Field)
	assert.EqualValues(t, 3, count("orders"), "a preview stores nothing")
}
