package report

import (
	"runtime"
	"runtime/debug"
	"sync"
)

// largeWorkbook is the size of packed rows from which excelize fills its whole buffer of 32 MiB, before it turns to a file.
const largeWorkbook = 512 << 10

var eager struct {
	sync.Mutex
	callers, usual int
}

// collectEagerly leaves little room for garbage until every caller is done. The collector would let the heap grow by the buffer's size again.
func collectEagerly() (done func()) {
	eager.Lock()
	defer eager.Unlock()
	if eager.callers++; eager.callers == 1 {
		eager.usual = debug.SetGCPercent(15)
	}
	return func() {
		runtime.GC()
		eager.Lock()
		defer eager.Unlock()
		if eager.callers--; eager.callers == 0 {
			debug.SetGCPercent(eager.usual)
		}
	}
}
