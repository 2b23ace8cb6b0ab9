package target

import (
	"context"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
)

func TestOnlyBulkyAttemptsTakeTurns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		bulk := NewBulk()
		var passed atomic.Int32
		take := func(n int) *Intake {
			in := &Intake{Bulk: bulk}
			go func() { in.Add(ctx, n/2); in.Add(ctx, n/2); passed.Add(1) }()
			synctest.Wait()
			return in
		}
		first := take(4 * bulkyFrom)
		for range bulkPlaces + 1 {
			take(bulkyFrom)
		}
		take(bulkyFrom - 2).Release()
		synctest.Wait()
		assert.EqualValues(t, bulkPlaces+1, passed.Load())
		first.Release()
		synctest.Wait()
		assert.EqualValues(t, bulkPlaces+2, passed.Load())
		cancel()
		synctest.Wait()
		assert.EqualValues(t, bulkPlaces+3, passed.Load())
	})
}
