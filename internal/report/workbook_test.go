package report

import (
	"bytes"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/xuri/excelize/v2"

	"belfry/ent"
	entattachment "belfry/ent/attachment"
	"belfry/internal/plainjson"
	"belfry/internal/table"
)

func workbookOf(t *testing.T, settings []table.Setting, names []string, rows ...[]any) *excelize.File {
	t.Helper()
	packer := table.NewPacker(names)
	for _, row := range rows {
		packer.Add(row)
	}
	packed := packer.Bytes()
	r := &Report{
		Schedule:    &ent.Schedule{Trigger: []byte(`{"timeZone":"Asia/Seoul"}`)},
		Attachments: []*ent.Attachment{{Kind: entattachment.KindROWS, Name: "000-a", Title: "top_orders", Formats: plainjson.Encode(settings)}},
	}
	var file bytes.Buffer
	require.NoError(t, r.writeWorkbook(&file, func(string) io.Reader { return bytes.NewReader(packed) }))
	book, err := excelize.OpenReader(&file)
	require.NoError(t, err)
	t.Cleanup(func() { _ = book.Close() })
	return book
}

func TestAWorkbookHasReadableNamesFormatsAndDateCells(t *testing.T) {
	book := workbookOf(t, []table.Setting{{Column: "share", Percent: true, Decimals: new(1)}},
		[]string{"order_id", "net_amount", "share", "paid_at", "day", "opens", "code", "big", "founded"},
		[]any{100234, 1234.5, 0.572186796187626, "2027-03-01 15:00:00+00", "2027-03-01", "06:00:00", "007", int64(1234567890123456), "1850-03-02"})
	shown, err := book.GetRows("Top orders")
	require.NoError(t, err)
	assert.Equal(t, []string{"Order ID", "Net amount", "Share", "Paid at", "Day", "Opens", "Code", "Big", "Founded"}, shown[0])
	assert.Equal(t, []string{"100234", "1,234.50", "57.2%"}, shown[1][:3])
	stored, err := book.GetRows("Top orders", excelize.Options{RawCellValue: true})
	require.NoError(t, err)
	// 46447 is 1 March 2027, and 15:00 in UTC is midnight in Seoul.
	assert.Equal(t, []string{"100234", "1234.5", "0.572186796187626", "46448", "46447", "0.25", "007", "1234567890123456", "1850-03-02"}, stored[1])
}

func TestACellThatIsCutSaysSo(t *testing.T) {
	cell, err := workbookOf(t, nil, []string{"note"}, []any{strings.Repeat("😀", 20_000)}).GetCellValue("Top orders", "A2")
	require.NoError(t, err)
	assert.True(t, strings.HasSuffix(cell, "😀… [This cell is cut. It has 20000 characters.]"), cell[len(cell)-80:])
}

func TestALateRowKeepsItsDecimals(t *testing.T) {
	rows := append(lo.Times(sampleRows, func(int) []any { return []any{5} }), []any{2.125})
	cell, err := workbookOf(t, nil, []string{"amount"}, rows...).GetCellValue("Top orders", fmt.Sprint("A", sampleRows+2))
	require.NoError(t, err)
	assert.Equal(t, "2.125", cell)
}

func TestSheetNamesAreValidAndDistinct(t *testing.T) {
	taken := map[string]bool{}
	assert.Equal(t, "In out", sheetName("In/out", taken))
	assert.Equal(t, "IN OUT 2", sheetName("IN:OUT", taken))
	assert.Equal(t, "Rows", sheetName("???", taken))
}
