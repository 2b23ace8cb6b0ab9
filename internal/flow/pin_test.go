package flow

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"belfry/internal/tmpl"
)

func TestPinnedDatesMoveAsTheirPeriodDoes(t *testing.T) {
	for _, c := range [][3]string{
		{"'2026-12-30' AND '2026-12-24'", "'2027-03-09' AND '2027-03-03'"},
		{"BETWEEN '2026-11-01' AND '2026-11-30'", "BETWEEN '2027-02-01' AND '2027-02-28'"},
		{">= '2026-01-01' AND < '2025-01-01'", ">= '2027-01-01' AND < '2026-01-01'"},
		{"= '20261231'", "= '20261231'", "20261231 stays"},
	} {
		p := &pinning{day: time.Date(2026, 12, 31, 0, 0, 0, 0, time.UTC)}
		assert.Equal(t, c[1], tmpl.Render(p.template(c[0], true), &tmpl.Vars{ScheduledAt: time.Date(2027, 3, 10, 9, 0, 0, 0, time.UTC)}))
		assert.Contains(t, strings.Join(p.notes, " "), c[2])
	}
}
