package tabular

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/xuri/excelize/v2"

	"belfry/internal/apperr"
	"belfry/internal/i18n"
	"belfry/internal/source/sqlread"
)

// load imports a file, and returns its tables and the first one's rows.
func load(t testing.TB, content string, opts Options) ([]Table, [][]any, error) {
	t.Helper()
	dir := t.TempDir()
	source, target := filepath.Join(dir, "upload"), filepath.Join(dir, "tables ?#.sqlite")
	require.NoError(t, os.WriteFile(source, []byte(content), 0o600))
	tables, err := Import(t.Context(), target, source, "Sales 2027.CSV", opts)
	if err != nil || opts.Preview {
		return tables, nil, err
	}
	result, err := sqlread.File(target).Query(t.Context(), sqlread.Query{SQL: "SELECT * FROM " + quote(tables[0].Name)})
	require.NoError(t, err)
	return tables, result.Rows, nil
}

const clean = "order_id,day,city,amount\n1,2027-02-13,Köln,1250.5\n2,2027-03-01,서울,-80\n"

var (
	cleanColumns = []Column{{"order_id", "INTEGER", "3"}, {"day", "DATE_TEXT", ""}, {"city", "TEXT", ""}, {"amount", "REAL", "1170.5"}}
	cleanRows    = [][]any{{int64(1), "2027-02-13", "Köln", 1250.5}, {int64(2), "2027-03-01", "서울", -80.0}}
)

func TestFilesAsPeopleSaveThemReadAsTheCleanOne(t *testing.T) {
	t.Parallel()
	edit := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(clean) }
	for name, content := range map[string]string{
		"clean":            clean,
		"Windows":          "\ufeff" + edit("\n", "\r\n"),
		"old Mac":          edit("\n", "\r"),
		"tabs":             edit(",", "\t"),
		"spaces":           edit(",", " , ", "\n", ",\n \n"),
		"German":           "sep=;\n" + edit("1250.5", "1.250,50 €", "-80", "80,00-", "2027-02-13", "13.02.2027", "2027-03-01", "1. März 2027", ",", ";"),
		"American":         edit("1250.5", `"$1,250.50"`, "-80", "($80.00)", "2027-02-13", "2/13/2027", "2027-03-01", "3/1/27"),
		"British":          edit("2027-02-13", "13/02/2027", "2027-03-01", "01/03/2027", "-80", "−８０"),
		"Korean":           edit("2027-02-13", "2027년 2월 13일", "2027-03-01", "2027. 3. 1."),
		"names as words":   edit("order_id", "Order ID ", "amount", "AMOUNT"),
		"decomposed":       edit("ö", "o\u0308"),
		"title and totals": "Sales report\nExported:,2027-03-02\n\n" + clean + ",,,\nTotal,,,1170.5\n",
		"units":            edit("amount\n", "amount\n,,,EUR\n"),
		"repeated header":  edit("\n2,", "\norder_id,day,city,amount\n2,"),
	} {
		tables, rows, err := load(t, content, Options{})
		require.NoError(t, err, name)
		assert.Equal(t, "sales_2027", tables[0].Name, name)
		assert.Equal(t, cleanColumns, tables[0].Columns, name)
		assert.Equal(t, cleanRows, rows, name)
	}
}

func TestValuesKeepTheirMeaning(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		cells, note string
		want        []any
	}{
		{"01067 10115", "", []any{"01067", "10115"}},
		{"+4915112345678 12345678901234567890", "", []any{"+4915112345678", "12345678901234567890"}},
		{"9007199254740993 2.0", "", []any{int64(9007199254740993), int64(2)}},
		{"NA DE", "", []any{"NA", "DE"}},
		{"1 #DIV/0! n/a", "stored as empty: 2", []any{int64(1), nil, nil}},
		{"1 2 about3 4", `"about3" on line 4`, []any{int64(1), int64(2), "about3", int64(4)}},
		{"5\u00a0kg 5\u00a0g", "different units", []any{"5 kg", "5 g"}},
		{"TRUE false", "", []any{int64(1), int64(0)}},
		{`5"disk =1+1`, "", []any{`5"disk`, "=1+1"}},
		{"2027-02-13T09:30:00+05:30 2027-02-13", "UTC", []any{"2027-02-13 04:00:00", "2027-02-13 00:00:00"}},
		{"2027-02-30 2027-13-01", "", []any{"2027-02-30", "2027-13-01"}},
	} {
		tables, rows, err := load(t, "value,key\n"+strings.ReplaceAll(c.cells, " ", ",k\n")+",k\n", Options{})
		require.NoError(t, err, c.cells)
		var got []any
		for _, row := range rows {
			got = append(got, row[0])
		}
		assert.Equal(t, c.want, got)
		assert.Contains(t, i18n.Join(tables[0].Notes, " ").String(), c.note)
	}
}

func TestAnOpenQuestionNamesTheOptionThatSettlesIt(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		content, field, message string
		opts                    Options
		want                    any
	}{
		{"a,b\n01/02/2027,x\n", "dateOrder", `line 2, column a: "01/02/2027"`, Options{SheetOptions: SheetOptions{DateOrder: MonthFirst}}, "2027-01-02"},
		{"a;b\n1.234;x\n", "decimalMark", `line 2, column a: "1.234"`, Options{SheetOptions: SheetOptions{DecimalMark: Comma}}, int64(1234)},
		{"a,b\n1.200,x\n950,y\n", "decimalMark", `"1.200"`, Options{SheetOptions: SheetOptions{DecimalMark: Comma}}, int64(1200)},
		{"a,b\n27.03.14,x\n", "dateOrder", `"27.03.14"`, Options{SheetOptions: SheetOptions{DateOrder: YearFirst}}, "2027-03-14"},
		{"a,b\nK\xf6ln,x\n", "encoding", "not UTF-8", Options{Encoding: "latin1"}, "Köln"},
		{"5,x\n6,y\n", "headerRow", "line 1 looks like data", Options{SheetOptions: SheetOptions{HeaderRow: new(0)}}, int64(5)},
	} {
		_, _, err := load(t, c.content, Options{})
		require.ErrorContains(t, err, c.message)
		assert.Equal(t, c.field, apperr.As(err).Field)
		_, rows, err := load(t, c.content, c.opts)
		require.NoError(t, err)
		assert.Equal(t, c.want, rows[0][0])
	}
}

func TestBrokenFilesAreExplained(t *testing.T) {
	t.Parallel()
	for want, content := range map[string]string{
		"no rows":               "a,b\n",
		"has no rows":           "",
		"line 3 has 3 values":   "a,b\nx,1\ny,1,250\nz,2\n",
		"line 2 has a quotatio": "a,b\n\"x,1\ny,2\n",
		"line 3 has a quotatio": "a,b\n5\" disk,1\n\"x,1\ny,2\n",
		"the limit is 500":      strings.Repeat("a,", maxColumns) + "a\n1\n",
		"limit of 512 KiB":      "a,b\n" + strings.Repeat(",", 2*maxRow),
		"as an XLSX workbook":   "PK\x03\x04 cut short",
		"line 3 has 4 values":   "a,b,c\nx,5,\ny,1,250,\nz,2,\n",
		"a web page":            "\ufeff\n<html><table><tr><td>1,200</td></tr></table>",
		"old XLS":               "\xd0\xcf\x11\xe0\xa1\xb1",
	} {
		_, _, err := load(t, content, Options{})
		require.NotNil(t, apperr.As(err), "%s: %v", want, err)
		assert.ErrorContains(t, err, want)
	}
}

func TestWorkbookGivesValuesAndNotTheirLooks(t *testing.T) {
	t.Parallel()
	book := excelize.NewFile()
	for cell, row := range map[string][]any{
		"A1": {"Sales report"},
		"A3": {"Order ID", "Day", "City", "Amount"},
		"A4": {1, time.Date(2027, 2, 13, 0, 0, 0, 0, time.UTC), "Köln", 1250.5},
		"A6": {2, time.Date(2027, 3, 1, 0, 0, 0, 0, time.UTC), "서울", -80},
	} {
		require.NoError(t, book.SetSheetRow("Sheet1", cell, &row))
	}
	for column, format := range map[string]string{"B": "d. mmm", "D": `#,##0 "days";[Red]#,##0`} {
		style, err := book.NewStyle(&excelize.Style{CustomNumFmt: &format})
		require.NoError(t, err)
		require.NoError(t, book.SetCellStyle("Sheet1", column+"4", column+"6", style))
	}
	for _, name := range []string{"Empty", "Ziele 2027"} {
		_, err := book.NewSheet(name)
		require.NoError(t, err)
	}
	require.NoError(t, book.SetSheetCol("Ziele 2027", "A1", &[]any{"Ziel", 5}))
	file, err := book.WriteToBuffer()
	require.NoError(t, err)

	tables, rows, err := load(t, file.String(), Options{})
	require.NoError(t, err)
	require.Len(t, tables, 2)
	assert.Equal(t, cleanColumns, tables[0].Columns)
	assert.Equal(t, cleanRows, rows)
	assert.Equal(t, Table{Name: "ziele_2027", Sheet: "Ziele 2027", Part: 1, Columns: []Column{{"ziel", "INTEGER", "5"}}, Rows: 1, Profiles: []Profile{{Holds: Numbers}}, FirstRows: [][]string{{"5"}}}, tables[1])
}

func FuzzImport(f *testing.F) {
	for _, seed := range []string{clean, "a;\"b\n;;\n(1.2,3);1 Jan 20\nTotal;\n", "\xff\xfea\x00"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, content string) {
		tables, rows, err := load(t, content, Options{})
		if err != nil {
			require.NotNil(t, apperr.As(err), "%v", err)
			return
		}
		require.Len(t, rows, min(tables[0].Rows, sqlread.DefaultRows))
	})
}

func TestDatesWithAMonthFirstOrWithoutSeparators(t *testing.T) {
	t.Parallel()
	for content, want := range map[string]any{
		"Sold,n\nMar-14-26,1\nMar-15-26,5\n":        "2026-03-14",
		"Sold,n\nMar/14/2026,1\n":                   "2026-03-14",
		"Date,n\n20260314,1\n20260315,5\n":          "2026-03-14",
		"Umsatzdatum,n\n20260314,1\n2026-03-15,5\n": "2026-03-14",
		"거래일자,n\n20260314093000,1\n":                "2026-03-14 09:30:00",
		"Amount,n\n20260314,1\n20260315,5\n":        int64(20260314),
		"Sales to date,n\n20260314,1\n31000000,5\n": int64(20260314),
	} {
		_, rows, err := load(t, content, Options{})
		require.NoError(t, err, content)
		assert.Equal(t, want, rows[0][0], content)
	}
}

func TestAProductWithBalanceInItsNameRaisesNoQuestion(t *testing.T) {
	t.Parallel()
	for content, asks := range map[string]bool{
		"Item,Price\nBalance board,49.90\nMat,19.50\nRope,7.25\n":                                       false,
		"Item,Price\nMat,19.50\nNew Balance shoes,89.00\nRope,7.25\n":                                   false,
		"Day,Item,Price\n2026-01-13,Mat,19.50\n2026-01-14,Balance bike,89.00\n2026-01-15,Rope,7.25\n":   false,
		"Item,Amount\nBalance from March,49.90\nMat,19.50\nRope,7.25\n":                                 true,
		"Day,Text,Amount\n2026-01-13,Balance Giro,890.00\n2026-01-14,Mat,19.50\n2026-01-15,Rope,7.25\n": true,
	} {
		_, rows, err := load(t, content, Options{})
		if asks {
			assert.ErrorContains(t, err, "perhaps a balance", content)
			continue
		}
		require.NoError(t, err, content)
		assert.Len(t, rows, 3)
	}
}
