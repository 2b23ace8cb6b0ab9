package db_test

import (
	"context"
	"errors"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"belfry/internal/db"
	"belfry/internal/db/dbtest"
)

func TestCallersShareCommitsAndOneBadItemHarmsNoOther(t *testing.T) {
	const callers, bad = 500, 7
	dbtest.Each(t, func(t *testing.T, d *db.DB) {
		_, err := d.Writer().Exec("CREATE TABLE items (n bigint)")
		require.NoError(t, err)
		var largest atomic.Int64
		var coming, done sync.WaitGroup
		coming.Add(callers)
		refusal := errors.New("refused")
		for n := range callers {
			done.Go(func() {
				coming.Done()
				err := db.Commit(t.Context(), d, "items", n, func(ctx context.Context, tx *db.Tx, items []int) error {
					coming.Wait()
					largest.Store(max(largest.Load(), int64(len(items))))
					for _, item := range items {
						if _, err := tx.Exec(ctx, "INSERT INTO items VALUES ($1)", item); err != nil || item == bad {
							return errors.Join(err, refusal)
						}
					}
					return nil
				})
				assert.ErrorIs(t, err, lo.Ternary(n == bad, refusal, nil))
			})
		}
		done.Wait()
		stored, err := d.Strings(t.Context(), "SELECT CAST(n AS text) FROM items")
		require.NoError(t, err)
		assert.ElementsMatch(t, lo.Without(lo.Times(callers, strconv.Itoa), strconv.Itoa(bad)), stored)
		assert.Greater(t, largest.Load(), int64(1))
	})
}

func TestASharedReadGivesEachItsOwnValueAndNoneThatIsOlderThanItsCall(t *testing.T) {
	d := dbtest.Open(t, dbtest.SQLite(t))
	type value struct {
		id      string
		version int64
	}
	var version atomic.Int64
	var done sync.WaitGroup
	for n := range 1000 {
		done.Go(func() {
			mine := version.Add(1)
			got, err := db.Each(t.Context(), d, "values", strconv.Itoa(n), func(_ context.Context, ids []string) (map[string]value, error) {
				now := version.Load()
				return lo.SliceToMap(ids, func(id string) (string, value) { return id, value{id, now} }), nil
			})
			assert.NoError(t, err)
			assert.Equal(t, strconv.Itoa(n), got.id)
			assert.GreaterOrEqual(t, got.version, mine)
		})
	}
	done.Wait()
}

func TestASecondServerOnOneSQLiteFolderIsRefused(t *testing.T) {
	at := dbtest.SQLite(t)
	first, second := dbtest.Open(t, at), dbtest.Open(t, at)
	release, err := first.Monopolise()
	require.NoError(t, err)
	_, err = second.Monopolise()
	require.ErrorContains(t, err, "another server is using")
	release()
	release, err = second.Monopolise()
	require.NoError(t, err)
	release()
}

func TestABatchThatComesLastWaitsForTheCommit(t *testing.T) {
	var stored []string
	store := func(_ context.Context, _ *db.Tx, items []string) error {
		stored = append(stored, items...)
		return nil
	}
	last, other := &db.Batch[string]{Last: true, Store: store}, &db.Batch[string]{Store: store}
	require.NoError(t, dbtest.Open(t, dbtest.SQLite(t)).Tx(t.Context(), func(tx *db.Tx) error {
		last.Add(tx, "first sum")
		other.Add(tx, "step")
		require.NoError(t, tx.Flush(t.Context()))
		assert.Equal(t, []string{"step"}, stored)
		last.Add(tx, "second sum")
		return nil
	}))
	assert.Equal(t, []string{"step", "first sum", "second sum"}, stored)
}
