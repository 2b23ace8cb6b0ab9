package web

import (
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestNoCellOfADownloadIsAFormula(t *testing.T) {
	w := httptest.NewRecorder()
	out := NewCSV(w, "a.csv")
	require.NoError(t, out.Row("=1+1", "＠sum", "'quoted", "", "a-b", "12"))
	out.Flush()
	assert.Equal(t, "\uFEFF'=1+1,'＠sum,''quoted,,a-b,12\n", w.Body.String())
}
