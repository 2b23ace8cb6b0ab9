package report

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/xuri/excelize/v2"

	"belfry/ent"
	entattachment "belfry/ent/attachment"
	entrun "belfry/ent/run"
	"belfry/internal/api"
)

func TestWhichFilesAReportHas(t *testing.T) {
	tables := []*ent.Attachment{
		{Kind: entattachment.KindROWS, Name: "001-b" + cutMark, Title: "Orders"},
		{Kind: entattachment.KindROWS, Name: "000-a", Title: "Totals"},
		{Kind: entattachment.KindROWS, Name: printedName},
	}
	for _, c := range []struct {
		name   string
		status entrun.Status
		tables []*ent.Attachment
		want   []string
	}{
		{"a failed run", entrun.StatusFAILED, tables, []string{}},
		{"no rows", entrun.StatusCOMPLETED, nil, []string{".pdf"}},
		{"rows", entrun.StatusCOMPLETED, tables, []string{".pdf", ".xlsx", " 1 Totals.csv", " 2 Orders (first rows).csv"}},
	} {
		r := &Report{
			Schedule:    &ent.Schedule{Name: "Sales/EU"},
			Run:         &ent.Run{Status: c.status, ScheduledAt: time.Date(2026, 3, 2, 9, 0, 0, 0, time.UTC)},
			Attachments: c.tables,
		}
		endings := lo.Map(r.Files(api.AllAttachFormat...), func(f File, _ int) string {
			return strings.TrimPrefix(f.Name, "Sales EU 2026-03-02")
		})
		assert.Equal(t, c.want, endings, c.name)
	}
}

func TestExcelGetsNumbersAndDatesThatItCanHold(t *testing.T) {
	for _, c := range []struct{ cell, want any }{
		{json.Number("12.5"), 12.5},
		{json.Number("1234567890123456"), "1234567890123456"},
		{"007", "007"},
		{"2026-03-02", excelize.Cell{StyleID: 1, Value: time.Date(2026, 3, 2, 0, 0, 0, 0, time.UTC)}},
		{"1850-03-02", "1850-03-02"},
	} {
		assert.Equal(t, c.want, typed(c.cell, map[string]int{time.DateOnly: 1}))
	}
}

func TestSheetNamesAreValidAndDistinct(t *testing.T) {
	taken := map[string]bool{}
	assert.Equal(t, "In out", sheetName("In/out", taken))
	assert.Equal(t, "IN OUT 2", sheetName("IN:OUT", taken))
	assert.Equal(t, "Rows", sheetName("???", taken))
}

func TestWideColumnsShareWhatNarrowOnesLeave(t *testing.T) {
	share := (textWidth - 50) / 2
	assert.InDeltaSlice(t, []float64{share, 50, share}, columnWidths([]float64{900, 50, 400}), 0.01)
}
