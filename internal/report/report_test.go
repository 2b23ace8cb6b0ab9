package report

import (
	"strings"
	"testing"
	"time"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"

	"belfry/ent"
	entattachment "belfry/ent/attachment"
	entrun "belfry/ent/run"
	"belfry/internal/api"
)

func TestWhichFilesAReportHas(t *testing.T) {
	tables := []*ent.Attachment{
		{Kind: entattachment.KindROWS, Name: "001-b" + cutMark, Title: "Orders"},
		{Kind: entattachment.KindROWS, Name: "000-a", Title: "Totals"},
		{Kind: entattachment.KindDOCUMENT, Name: "document"},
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
