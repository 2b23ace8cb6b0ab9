package backup

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"entgo.io/ent/dialect/sql/schema"
	"entgo.io/ent/schema/field"
	"github.com/riverqueue/river"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"belfry/internal/apperr"
	"belfry/internal/db"
	"belfry/internal/db/dbtest"
	"belfry/internal/secret"
)

func boxOf(t *testing.T, key string) *secret.Box {
	box, err := secret.New(key)
	require.NoError(t, err)
	return box
}

type probeArgs struct{ Note string }

func (probeArgs) Kind() string { return "probe" }

var moment = time.Date(2027, 3, 1, 9, 0, 0, 123456000, time.UTC)

// fill puts a row with every column set into every table, and a job into the queue.
func fill(t *testing.T, d *db.DB, box *secret.Box) {
	sample := func(c *schema.Column) any {
		switch {
		case c.Type == field.TypeString && (c.Name == "id" || strings.HasSuffix(c.Name, "_id")):
			return "row"
		case c.Type == field.TypeBytes:
			return box.Seal([]byte(c.Name))
		case c.Type == field.TypeEnum:
			return c.Enums[0]
		}
		return map[field.Type]any{
			field.TypeString: "größe 매출 " + c.Name, field.TypeJSON: `["a", "매"]`, field.TypeBool: true,
			field.TypeInt: 7, field.TypeInt64: int64(1) << 40, field.TypeFloat64: 2.0, field.TypeTime: moment,
		}[c.Type]
	}
	require.NoError(t, d.Tx(t.Context(), func(tx *db.Tx) error {
		for _, table := range tables()[:len(tables())-1] {
			var places []string
			var values []any
			for i, c := range table.Columns {
				places, values = append(places, fmt.Sprint("$", i+1)), append(values, sample(c))
			}
			_, err := tx.Exec(t.Context(), fmt.Sprintf(`INSERT INTO "%s" (%s) VALUES (%s)`, table.Name, quoted(columnNames(table)), strings.Join(places, ",")), values...)
			require.NoError(t, err, table.Name)
		}
		_, err := tx.EnqueueMany(t.Context(), []river.InsertManyParams{{Args: probeArgs{"kept"}, InsertOpts: &river.InsertOpts{ScheduledAt: time.Now().Add(-time.Minute).Truncate(time.Second)}}})
		return err
	}))
}

func contents(t *testing.T, d *db.DB) map[string]string {
	tx, err := d.Reader().BeginTx(t.Context(), nil)
	require.NoError(t, err)
	defer func() { _ = tx.Rollback() }()
	all := map[string]string{}
	for _, table := range tables() {
		rows, err := read(t.Context(), tx, d.Postgres(), table)
		require.NoError(t, err)
		for rows.Next() {
			values, err := rows.Values()
			require.NoError(t, err)
			for _, value := range values {
				if at, ok := value.(time.Time); ok {
					value = at.UTC()
				}
				all[table.Name] += strings.ReplaceAll(fmt.Sprint(value, "|"), `": "kept`, `":"kept`)
			}
		}
		require.NoError(t, rows.Close())
		require.NotEmpty(t, all[table.Name], table.Name)
	}
	return all
}

func workOneJob(t *testing.T, d *db.DB) string {
	notes, workers := make(chan string, 1), river.NewWorkers()
	river.AddWorker(workers, river.WorkFunc(func(_ context.Context, job *river.Job[probeArgs]) error {
		notes <- job.Args.Note
		return nil
	}))
	queue, release, err := d.NewQueue(t.Context(), &river.Config{Workers: workers, Queues: map[string]river.QueueConfig{river.QueueDefault: {MaxWorkers: 1}}})
	require.NoError(t, err)
	defer release()
	require.NoError(t, queue.Start(t.Context()))
	defer func() { require.NoError(t, queue.Stop(t.Context())) }()
	select {
	case note := <-notes:
		return note
	case <-time.After(30 * time.Second):
		return "no job was worked"
	}
}

func TestEveryColumnSurvivesABackupOnEitherDatabase(t *testing.T) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, d *db.DB) {
		box, file := boxOf(t, "key"), filepath.Join(t.TempDir(), "a backup?.db")
		fill(t, d, box)
		require.NoError(t, Write(t.Context(), d, file, nil))
		beside, err := os.ReadDir(filepath.Dir(file))
		require.NoError(t, err)
		require.Len(t, beside, 1)
		want := contents(t, d)

		dbtest.EachLocation(t, func(t *testing.T, at db.Location) {
			_, err := Restore(t.Context(), Restoration{File: file, To: at, Replace: true, Box: box})
			require.NoError(t, err)
			restored := dbtest.Open(t, at)
			assert.Equal(t, want, contents(t, restored))
			assert.Equal(t, "kept", workOneJob(t, restored))
			require.NoError(t, restored.Tx(t.Context(), func(tx *db.Tx) error {
				_, err := tx.EnqueueMany(t.Context(), []river.InsertManyParams{{Args: probeArgs{}}})
				return err
			}))
		})
	})
}

func TestNoColumnIsLeftOutOfACopy(t *testing.T) {
	t.Parallel()
	var copied []string
	for _, table := range tables()[:len(tables())-1] {
		for _, c := range table.Columns {
			copied = append(copied, table.Name+"."+c.Name)
		}
	}
	stored, err := dbtest.Open(t, dbtest.SQLite(t)).Strings(t.Context(), `SELECT t.name || '.' || c.name FROM pragma_table_list t, pragma_table_info(t.name) c
		WHERE t.type = 'table' AND t.name NOT LIKE 'river%' AND t.name NOT LIKE 'sqlite%' AND t.name NOT LIKE 'goose%'
		AND t.name NOT IN ('schedule_counts', 'schedule_texts')`) // triggers fill those
	require.NoError(t, err)
	assert.ElementsMatch(t, stored, copied)
}

func TestRestoreRefusesAndChangesNothing(t *testing.T) {
	t.Parallel()
	dbtest.EachLocation(t, func(t *testing.T, at db.Location) {
		box, dir := boxOf(t, "key"), t.TempDir()
		file := filepath.Join(dir, "good.db")
		restore := func(file string, replace bool, box *secret.Box) error {
			_, err := Restore(t.Context(), Restoration{File: file, To: at, Replace: replace, Box: box})
			return err
		}
		var want map[string]string
		require.NoError(t, with(t.Context(), at, func(d *db.DB) error {
			fill(t, d, box)
			require.NoError(t, Write(t.Context(), d, file, nil))
			_, err := d.Writer().ExecContext(t.Context(), "UPDATE users SET name = 'Later'")
			want = contents(t, d)
			assert.ErrorContains(t, restore(file, true, box), "stop")
			return err
		}))
		whole, err := os.ReadFile(file)
		require.NoError(t, err)
		for name, content := range map[string][]byte{"cut": whole[:len(whole)/2], "text": []byte("hello"), "empty": nil} {
			require.NoError(t, os.WriteFile(filepath.Join(dir, name), content, 0o600))
			assert.ErrorContains(t, restore(filepath.Join(dir, name), true, box), "cannot be read as a backup", name)
		}
		assert.ErrorIs(t, restore(file, true, boxOf(t, "another")), secret.ErrWrongKey)
		assert.True(t, apperr.Is(restore(file, false, box), apperr.CodeConflict))
		assert.Equal(t, want, contents(t, dbtest.Open(t, at)))
	})
}

func TestRestoreSetsADamagedDatabaseAside(t *testing.T) {
	t.Parallel()
	file, at := filepath.Join(t.TempDir(), "good.db"), db.Location{Dir: t.TempDir()}
	require.NoError(t, Write(t.Context(), dbtest.Open(t, dbtest.SQLite(t)), file, nil))
	require.NoError(t, os.WriteFile(filepath.Join(at.Dir, db.FileName), []byte("damaged"), 0o600))
	previous, err := Restore(t.Context(), Restoration{File: file, To: at, Replace: true})
	require.NoError(t, err)
	kept, err := os.ReadFile(previous)
	require.NoError(t, err)
	assert.Equal(t, "damaged", string(kept))
	dbtest.Open(t, at)
}

func TestASeriesKeepsItsNewestAndNoOthers(t *testing.T) {
	t.Parallel()
	d, series := dbtest.Open(t, dbtest.SQLite(t)), Series{Dir: t.TempDir(), Tag: "abc", Keep: 2}
	want := []string{filepath.Join(series.Dir, "belfry-20200101T000000.000Z-xyz.db")}
	require.NoError(t, os.WriteFile(want[0], nil, 0o600))
	for i := range 3 {
		path, deleted, err := series.Add(t.Context(), d)
		require.NoError(t, err)
		assert.Equal(t, i/2, deleted)
		if i > 0 {
			want = append(want, path)
		}
	}
	stopped, cancel := context.WithCancel(t.Context())
	cancel()
	_, _, err := series.Add(stopped, d)
	require.Error(t, err, "a backup that fails deletes none")
	left, err := filepath.Glob(filepath.Join(series.Dir, "*"))
	require.NoError(t, err)
	assert.Equal(t, want, left)
}

func TestResealMovesEverySecretToTheNewKey(t *testing.T) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, d *db.DB) {
		old, fresh := boxOf(t, "old"), boxOf(t, "new")
		fill(t, d, old)
		err := (&Resealing{From: boxOf(t, "wrong"), To: fresh}).Run(t.Context(), d)
		require.ErrorIs(t, err, secret.ErrWrongKey)
		move := &Resealing{From: old, To: fresh}
		require.NoError(t, move.Run(t.Context(), d))
		assert.Greater(t, move.Moved, 5)
		require.NoError(t, move.Run(t.Context(), d), "a rotation can be repeated")
		for table, column := range sealedColumns() {
			rows, err := readSealed(t.Context(), d.Conn, table, column, "", 1)
			require.NoError(t, err)
			plain, err := fresh.Open(rows[0].value)
			require.NoError(t, err)
			assert.Equal(t, column, string(plain))
		}
		assert.ErrorIs(t, CheckKey(t.Context(), d, old), secret.ErrWrongKey)
	})
}
