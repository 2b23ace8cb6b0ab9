package layout_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"belfry/internal/dashboard/layout"
	"belfry/internal/document"
)

func TestASummarysEvidenceIsTheRowsThatItWasShown(t *testing.T) {
	panel := layout.Panel{Kind: layout.Table, Rows: make([][]string, document.MaxChartRows)}
	assert.False(t, panel.Evidence("").Cut)
	panel.Rows = append(panel.Rows, nil)
	assert.True(t, panel.Evidence("").Cut)
	assert.Len(t, panel.Evidence("").Rows, document.MaxChartRows)
}
