package table

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestLabels(t *testing.T) {
	for name, want := range map[string]string{
		"net_revenue": "Net revenue", "netRevenue": "Net revenue", "order_id": "Order ID", "umsatz_EUR": "Umsatz EUR", "übertrag": "Übertrag",
		"EBITDA": "EBITDA", "Net Revenue": "Net Revenue", "sum(amount)": "sum(amount)", "2027_q1": "2027_q1", "매출_합계": "매출 합계", "_": "_", "": "",
		"Anzahl_Kunden": "Anzahl Kunden",
	} {
		assert.Equal(t, want, Label(name))
	}
}

func TestCellsAreWrittenInTheLanguageAndZone(t *testing.T) {
	seoul, err := time.LoadLocation("Asia/Seoul")
	require.NoError(t, err)
	for _, c := range []struct {
		cells    []any
		language string
		kind     Type
		want     []string
	}{
		{[]any{"2027-03-01", nil}, "de", TypeDate, []string{"01.03.2027", ""}},
		{[]any{"2027-03-01 15:30:00+00", "2027-03-01T10:00:05.25-05:00"}, "en", TypeTime, []string{"2027-03-02 00:30", "2027-03-02 00:00:05.25"}},
		{[]any{"2027-03-01 15:30:00", "2027-03-02"}, "ko", TypeTime, []string{"2027년 3월 1일 15:30", "2027년 3월 2일"}},
		{[]any{"2027-03-01", "2027-13-45"}, "de", TypeText, []string{"2027-03-01", "2027-13-45"}},
		{[]any{json.Number("1234.5"), int64(2)}, "de", TypeNumber, []string{"1.234,50", "2,00"}},
		{[]any{"0123", "4567"}, "en", TypeText, []string{"0123", "4567"}},
	} {
		column := Describe([]string{"x"}, lo.Chunk(c.cells, 1), nil)[0]
		assert.Equal(t, c.kind, column.Type, c.cells)
		written := lo.Map(c.cells, func(cell any, _ int) string { return column.Write(cell, Locale{Language: c.language, Zone: seoul}) })
		assert.Equal(t, c.want, written)
	}
}

func TestASettingWins(t *testing.T) {
	rows := [][]any{{0.572186796187626}}
	column := Describe([]string{"share"}, rows, []Setting{{Column: "Share", Percent: true, Decimals: new(1)}})[0]
	assert.Equal(t, "57.2%", column.Write(rows[0][0], Locale{}))
}
