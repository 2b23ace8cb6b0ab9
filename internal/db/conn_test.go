package db_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"belfry/internal/db"
	"belfry/internal/db/dbtest"
)

func TestABatchReadsOnlyItsRowsWhenStatisticsDateFromRest(t *testing.T) {
	ctx, d := t.Context(), dbtest.Open(t, dbtest.Postgres(t))
	_, err := d.Writer().ExecContext(ctx, `CREATE TABLE work (id bigint PRIMARY KEY, finished boolean) WITH (autovacuum_enabled = false);
		INSERT INTO work SELECT generate_series(1, 1000), true;
		ANALYZE work;
		INSERT INTO work SELECT generate_series(1001, 1050)`)
	require.NoError(t, err)
	var batch db.Rows
	for id := 1001; id <= 1050; id++ {
		batch.Add(id)
	}
	require.NoError(t, d.Tx(ctx, func(tx *db.Tx) error {
		read := func() (rows int) {
			require.NoError(t, tx.QueryRow(ctx, "SELECT seq_tup_read + idx_tup_fetch FROM pg_stat_xact_user_tables WHERE relname = 'work'").Scan(&rows))
			return rows
		}
		require.NoError(t, tx.ByKey(ctx))
		before := read()
		ended, err := tx.Strings(ctx, "UPDATE work SET finished = true FROM "+tx.Table("$1", "id bigint")+
			" v WHERE work.id = v.id AND work.finished IS NULL RETURNING work.id", batch)
		assert.Len(t, ended, 50)
		assert.Equal(t, 50, read()-before)
		return err
	}))
}

func TestAPlanForAnEmptyTableIsNotKeptForAFullOne(t *testing.T) {
	ctx, d := t.Context(), dbtest.Open(t, dbtest.Postgres(t))
	conn, err := d.Writer().Conn(ctx)
	require.NoError(t, err)
	defer func() { _ = conn.Close() }()
	exec := func(statement string, args ...any) {
		_, err := conn.ExecContext(ctx, statement, args...)
		require.NoError(t, err)
	}
	scanned := func() (rows int) {
		require.NoError(t, conn.QueryRowContext(ctx, "SELECT seq_tup_read FROM pg_stat_xact_user_tables WHERE relname = 'work'").Scan(&rows))
		return rows
	}
	const poll = "SELECT * FROM work WHERE id = $1"
	exec("CREATE TABLE work (id bigint PRIMARY KEY, note text) WITH (autovacuum_enabled = false)")
	exec("VACUUM ANALYZE work")
	for range 10 {
		exec(poll, 1)
	}
	exec("BEGIN")
	exec("INSERT INTO work SELECT generate_series(1, 5000)")
	before := scanned()
	exec(poll, 1)
	assert.Zero(t, scanned()-before)
	exec("ROLLBACK")
}
