package tabular

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestQuotationMarksInTextLoseNoRow(t *testing.T) {
	t.Parallel()
	for _, separator := range []string{",", ";", "\t", "|"} {
		for _, texts := range [][]string{
			{`Hotel "Adler"`, `"Zur Post" Gasthof`, "Firma", `Hotel "Adler"`},
			{`Frame 8x10"`, `"Best Dad" Mug`, "Shirt", `Frame 5x7"`},
			{`"Pro" cable`, "Mouse", `"A" or "B"`},
		} {
			middle, last := "key~text~amount\n", "key~amount~text\n"
			for _, text := range texts {
				middle += "k~" + text + "~7\n"
				last += "k~7~" + text + "\n"
			}
			for column, content := range map[int]string{1: middle, 2: last} {
				_, rows, err := load(t, strings.ReplaceAll(content, "~", separator), Options{})
				require.NoError(t, err, content)
				require.Len(t, rows, len(texts), content)
				for i, text := range texts {
					assert.Equal(t, text, rows[i][column])
				}
			}
		}
	}
}

func TestCellsOfSeveralLinesStayWhole(t *testing.T) {
	t.Parallel()
	_, rows, err := load(t, "name,address,amount\n5\" disk,\"a, \"\"b\"\"\",1\n\nAl,\"Main St 1, Apt 2\nBerlin, DE\",20\nBo,\"one\ntwo\",5\n", Options{})
	require.NoError(t, err)
	assert.Equal(t, [][]any{{`5" disk`, `a, "b"`, int64(1)}, {"Al", "Main St 1, Apt 2\nBerlin, DE", int64(20)}, {"Bo", "one\ntwo", int64(5)}}, rows)
}

func TestFaultyQuotesAreRefusedWithTheirLine(t *testing.T) {
	t.Parallel()
	for content, want := range map[string]string{
		"Datum;Text;Betrag\n14.03.2026;Rewe;-45,20\n15.03.2026;\"Zur Pos;-80,00\n16.03.2026;Lohn;1,00\n17.03.2026;27\";-2,00\n": "on line 3 makes one cell of the rows up to line 5",
		"Name\tNote\tAmount\nA\t\"urgent\t10.50\nC\t12\"\t30.00\n":                                                              "on line 2 makes one cell of the rows up to line 3",
		"a,b,c\nx,\"cut,1\ny,ok,2\nz,3,27\"\n":                                                                                  "on line 2 makes one cell",
		"a,b,c,d\nx,y,1,z\nx,\",2\nx,\",3\n":                                                                                    "on line 3 makes one cell",
		"a,b,c,d\nx,y,1,z\nx,\",2\nx,\",3,z\n":                                                                                  "on line 3 makes one cell",
		"a,b,c,d\nPen,1,2,ok\n\"Mug,2,12.50\nMonitor 27\",1,149\n":                                                              "on line 3 makes one cell",
		"a;b;c;d\nx;y;z;1\nx;\";\";2\n":                                                                                         "line 3 has quotation marks in place of values",
		"a,b,c\nx,y,1\n\"5\" disk, blue\",1,\n":                                                                                 "line 3 has a quotation mark",
		"Datum,Betrag\n14.03.2026,12,50\n15.03.2026,30,00\n":                                                                    "line 2 has 3 values, but there are 2 column names; put a value that contains the separator in quotes",
		"Datum,Betrag\n13.03.2026,7\n14.03.2026,12,5\n15.03.2026,3,5\n":                                                         "line 3 has 3 values",
	} {
		_, _, err := load(t, content, Options{})
		assert.ErrorContains(t, err, want, content)
	}
}

func TestACellOfLinesWithTheSeparatorIsKeptWithANote(t *testing.T) {
	t.Parallel()
	for _, memo := range []string{"Deposit $1,000\nRest $2,000", "계약금 1,000원\n잔금 2,000원", "Main St, Apt 2\nBerlin"} {
		tables, rows, err := load(t, "name,memo,amount\nAnn,\""+memo+"\",3000\nBob,\",\",4500\n", Options{})
		require.NoError(t, err, memo)
		assert.Equal(t, [][]any{{"Ann", memo, int64(3000)}, {"Bob", ",", int64(4500)}}, rows)
		assert.Contains(t, fmt.Sprint(tables[0].Notes), "rows of their own: lines 2, 3.")
	}
}

func TestFootersAndRepeatedHeadersAreNoRows(t *testing.T) {
	t.Parallel()
	for _, content := range []string{
		"region|amount\nN|120\nS|80\n(2 rows)\n",
		"amount\n120\n80\n(2 Zeilen)\n",
		"\ufeffregion,amount\nN,120\n\ufeffregion,amount\nS,80\n",
		"\ufeff\"region\",\"amount\"\nN,120\n\ufeff\"region\",\"amount\"\nS,80\n",
	} {
		_, rows, err := load(t, content, Options{})
		require.NoError(t, err, content)
		assert.Len(t, rows, 2, content)
	}
}
