package gate

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestOwnersAreCalledBackInTurn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		calledBack := make(chan string, 10)
		g := New(1, func(id string) bool { calledBack <- id; return true })
		leave, err := g.Enter(t.Context(), Ticket{ID: "running", Owner: "ann"})
		require.NoError(t, err)

		entered := make(chan func(), 1)
		go func() {
			leave, _ := g.Enter(t.Context(), Ticket{ID: "waiting", Owner: "ann"})
			entered <- leave
		}()
		synctest.Wait()
		assert.Empty(t, entered, "the second call waits for the first")

		for i, ticket := range []Ticket{{"a1", "ann"}, {"a2", "ann"}, {"a3", "ann"}, {"b1", "bob"}} {
			_, err := g.Enter(t.Context(), ticket)
			assert.Equal(t, &Full{Queued: i + 1, Limit: 1}, err)
		}
		leave()
		assert.Equal(t, "a1", <-calledBack)
		(<-entered)()
		assert.Equal(t, "b1", <-calledBack)

		// Neither of them came, so the others are called without a call having ended.
		start := time.Now()
		assert.Equal(t, []string{"a2", "a3"}, []string{<-calledBack, <-calledBack})
		assert.Equal(t, 2*callBackAgain, time.Since(start))
	})
}

func TestCallersThatHaveGoneHoldUpNobody(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var calledBack []string
		g := New(1, func(id string) bool {
			calledBack = append(calledBack, id)
			return id != "gone" && id != "gone too"
		})
		leave, err := g.Enter(t.Context(), Ticket{})
		require.NoError(t, err)
		go func() { _, _ = g.Enter(t.Context(), Ticket{}) }()
		synctest.Wait()
		for _, id := range []string{"gone", "gone too", "next", "last"} {
			_, err := g.Enter(t.Context(), Ticket{ID: id})
			require.Error(t, err)
		}
		leave()
		synctest.Wait()
		assert.Equal(t, []string{"gone", "gone too", "next"}, calledBack)
	})
}

func TestCancelledWaitLeavesItsPlace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := New(1, nil)
		_, err := g.Enter(t.Context(), Ticket{})
		require.NoError(t, err)
		for range 3 {
			ctx, cancel := context.WithTimeout(t.Context(), time.Second)
			_, err = g.Enter(ctx, Ticket{ID: "run"})
			cancel()
			assert.ErrorIs(t, err, context.DeadlineExceeded)
		}
	})
}

func TestTooManyRequestsLowersTheLimitForAWhile(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := New(100, func(string) bool { return true })
		for range 8 {
			_, err := g.Enter(t.Context(), Ticket{})
			require.NoError(t, err)
		}
		g.Ease()
		g.Ease()
		_, err := g.Enter(t.Context(), Ticket{ID: "next"})
		assert.Equal(t, &Full{Queued: 1, Limit: 4}, err)
		time.Sleep(2 * recoverEvery)
		_, err = g.Enter(t.Context(), Ticket{ID: "next"})
		assert.NoError(t, err)
	})
}
