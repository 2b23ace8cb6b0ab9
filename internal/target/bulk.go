package target

import (
	"context"
	"sync"
	"sync/atomic"
)

const (
	// bulkyFrom is more bytes than a model's usual answer. Storing a text takes about five times its size in memory.
	bulkyFrom  = 512 << 10
	bulkPlaces = 8
)

// Bulk is a semaphore. It limits how many of an instance's attempts hold large answers in memory at once.
type Bulk chan struct{}

// NewBulk returns places that are all free.
func NewBulk() Bulk { return make(Bulk, bulkPlaces) }

// Intake counts what one attempt takes in. It is safe for several goroutines.
type Intake struct {
	Bulk Bulk

	bytes atomic.Int64
	enter sync.Once
	holds atomic.Bool
}

// Add counts n bytes. Once the attempt is bulky, it waits for a place or for ctx to end.
func (in *Intake) Add(ctx context.Context, n int) {
	if in.bytes.Add(int64(n)) < bulkyFrom {
		return
	}
	in.enter.Do(func() {
		select {
		case in.Bulk <- struct{}{}:
			in.holds.Store(true)
		case <-ctx.Done():
		}
	})
}

// Release gives up the place, once the attempt's outcome is stored.
func (in *Intake) Release() {
	if in.holds.Swap(false) {
		<-in.Bulk
	}
}
