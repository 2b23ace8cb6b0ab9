package report

import (
	"runtime/debug"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestTheCollectorIsEagerUntilTheLastWorkbookIsDone(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(140))
	percent := func() int {
		now := debug.SetGCPercent(140)
		debug.SetGCPercent(now)
		return now
	}
	first, second := collectEagerly(), collectEagerly()
	first()
	assert.Less(t, percent(), 140)
	second()
	assert.Equal(t, 140, percent())
}
