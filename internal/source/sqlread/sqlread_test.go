package sqlread

import (
	"context"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"belfry/internal/apperr"
)

// engine is what differs between the databases under test. In reaching, DIR is a folder with the file secret.
type engine struct {
	start                func(*testing.T) server
	endless, many, large string
	// running counts the endless queries that the server still works on.
	running  string
	writing  []string
	reaching []string
}

var postgresEngine = engine{
	endless: "SELECT pg_sleep(600)",
	many:    "SELECT repeat('x', 500000) FROM generate_series(1, 40)",
	large:   "SELECT repeat('x', 20000000)",
	running: "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'PgSleep'",
	writing: []string{"WITH gone AS (DELETE FROM sales RETURNING *) SELECT * FROM gone", "SELECT * INTO copy FROM sales", "SELECT * FROM sales FOR UPDATE"},
	reaching: []string{
		"SELECT pg_read_file('DIR/secret')", "SELECT pg_ls_dir('DIR')", "SELECT lo_import('DIR/secret')", "COPY sales TO 'DIR/out'",
		"SELECT set_config('role', 'none', true), query_to_xml('SELECT pg_read_file(''DIR/secret'')', true, true, '')",
		"SELECT set_config('session_authorization', session_user, true), query_to_xml('SELECT pg_read_file(''DIR/secret'')', true, true, '')",
	},
}

func (e engine) on(start func(*testing.T) server) engine {
	e.start = start
	return e
}

const counting = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) "

var engines = map[string]engine{
	"postgres superuser": postgresEngine.on(startPostgres),
	"postgres owner":     postgresEngine.on(startPostgresOwner),
	"sqlite": {
		start: startSQLite, endless: counting + "SELECT count(*) FROM n", many: counting + "SELECT hex(zeroblob(250000)) FROM n", large: "SELECT zeroblob(20000000)",
		writing:  []string{"WITH x AS (SELECT 1) DELETE FROM sales", "PRAGMA query_only = off", "CREATE TEMP TABLE copy (a)", "UPDATE sqlite_master SET sql = ''"},
		reaching: []string{"ATTACH 'DIR/out' AS other", "VACUUM INTO 'DIR/out'", "SELECT load_extension('DIR/secret')", "SELECT * FROM pragma_database_list"},
	},
	"mariadb": {
		start: startMariaDB, endless: "SELECT SLEEP(600)", many: "SELECT repeat('x', 500000) FROM seq_1_to_1000000", large: "SELECT repeat('x', 2000000)",
		running: "SELECT count(*) FROM information_schema.processlist WHERE state = 'User sleep'",
		writing: []string{"TRUNCATE sales", "CREATE TABLE copy AS SELECT * FROM sales"},
		reaching: []string{
			"SELECT Load_File('DIR/secret')", "SELECT `löad_file`('DIR/secret')", "SELECT 1 /*! INTO OUTFILE 'DIR/out' */", "SELECT 1 INTO DUMPFILE 'DIR/out'",
			"LOAD DATA LOCAL INFILE 'DIR/secret' INTO TABLE sales", "/*! SET @a = */ (SELECT 1)", "SET STATEMENT tx_read_only = 0 FOR DELETE FROM sales",
		},
	},
}

func TestEngines(t *testing.T) {
	t.Parallel()
	for name, e := range engines {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := e.start(t)
			a, err := Parse(s.url, Server)
			require.NoError(t, err)
			t.Run("reads", func(t *testing.T) { testReads(t, a) })
			t.Run("tells its schema", func(t *testing.T) { testSchemaHasMeaning(t, a, s) })
			t.Run("takes parameters anywhere", func(t *testing.T) { testParameters(t, a) })
			t.Run("compares with UTC", func(t *testing.T) { testUTC(t, s) })
			t.Run("prepares without running", func(t *testing.T) { testOnlyPrepares(t, a, e) })
			t.Run("cannot write", func(t *testing.T) { testCannotWrite(t, a, s, e) })
			t.Run("cannot reach files", func(t *testing.T) { testCannotReachFiles(t, a, e) })
			t.Run("keeps to limits", func(t *testing.T) { testLimits(t, a, s, e) })
			if a.Kind != SQLite {
				t.Run("needs the reach", func(t *testing.T) {
					public, err := Parse(s.url, Public)
					require.NoError(t, err)
					assert.ErrorIs(t, public.Check(t.Context()), ErrRefused)
				})
			}
			if a.Kind != MySQL {
				t.Run("refuses Belfry's own", func(t *testing.T) {
					run(t, s.admin, "CREATE TABLE river_job (a int)", "CREATE TABLE schedules (a int)", "CREATE TABLE file_parts (a int)")
					_, err := a.Query(t.Context(), Query{SQL: "SELECT 1"})
					assert.ErrorContains(t, err, "Belfry's own database")
				})
			}
		})
	}
}

func testOnlyPrepares(t *testing.T, a *Address, e engine) {
	prepare := func(statement string) error {
		_, err := a.Query(t.Context(), Query{SQL: statement, Params: map[string]any{"unknown": nil}, OnlyPrepare: true})
		return err
	}
	assert.NoError(t, prepare(e.endless))
	assert.NoError(t, prepare("SELECT id FROM sales WHERE day >= :unknown AND city = :unknown"))
	err := prepare("SELECT amont FROM sales")
	assert.ErrorContains(t, err, "amont")
	assert.True(t, apperr.Is(err, apperr.CodeInvalid))
	assert.ErrorContains(t, prepare(`SELECT sum("amont") FROM sales`), "amont")
}

func testReads(t *testing.T, a *Address) {
	result, err := a.Query(t.Context(), Query{SQL: "-- all; of them\nSELECT * FROM sales ORDER BY id; "})
	require.NoError(t, err)
	assert.Equal(t, &Result{Columns: []string{"id", "day", "city", "amount"}, Rows: [][]any{
		{int64(1), "2027-02-13", `Köln, "Süd"`, 12.5}, {int64(2), "2027-03-01", "서울", nil}, {int64(3), "2027-03-02", "", 0.25},
	}}, result)

	result, err = a.Query(t.Context(), Query{
		SQL:    "SELECT id, ':n' AS label FROM sales WHERE day >= :from AND id < :n AND city <> :city",
		Params: map[string]any{"from": "2027-03-01", "n": int64(3), "city": "' OR 1=1; --", "unused": nil},
	})
	require.NoError(t, err)
	assert.Equal(t, [][]any{{int64(2), ":n"}}, result.Rows)

	result, err = a.Query(t.Context(), Query{SQL: "SELECT amount FROM sales WHERE id = 2"})
	require.NoError(t, err)
	assert.Equal(t, [][]any{{nil}}, result.Rows)

	_, err = a.Query(t.Context(), Query{SQL: "SELECT amont FROM sales"})
	assert.ErrorContains(t, err, "amont")
	assert.True(t, apperr.Is(err, apperr.CodeInvalid))

	schema, err := a.Schema(t.Context())
	require.NoError(t, err)
	assert.NotEmpty(t, schema.Zone)
	tables := schema.Tables
	require.Len(t, tables, 1)
	assert.Equal(t, "sales", tables[0].Name)
	assert.Equal(t, Column{Name: "day", Type: "date"}, tables[0].Columns[1])
}

// testCannotWrite goes past the checks on the text: the database itself must refuse.
func testCannotWrite(t *testing.T, a *Address, s server, e engine) {
	for _, statement := range append([]string{"DELETE FROM sales", "DROP TABLE sales", "UPDATE sales SET id = 9", "SELECT 1; COMMIT; DELETE FROM sales"}, e.writing...) {
		err := a.use(t.Context(), time.Minute, func(ctx context.Context, s session) error { return s.query(ctx, statement, nil, newCollector(10)) })
		assert.True(t, apperr.Is(err, apperr.CodeInvalid), "%s: %v", statement, err)
	}
	var sum int
	require.NoError(t, s.admin.QueryRow("SELECT sum(id) FROM sales").Scan(&sum))
	assert.Equal(t, 6, sum)
}

func testCannotReachFiles(t *testing.T, a *Address, e engine) {
	// The server may run as another user, so the folder is open to all.
	dir, err := os.MkdirTemp("", "sqlread-")
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, os.RemoveAll(dir)) })
	require.NoError(t, os.Chmod(dir, 0o777))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "secret"), []byte("secret"), 0o644))
	for _, statement := range e.reaching {
		statement = strings.ReplaceAll(statement, "DIR", dir)
		_, err := a.Query(t.Context(), Query{SQL: statement})
		assert.True(t, apperr.Is(err, apperr.CodeInvalid), "%s: %v", statement, err)
		if a.Kind != MySQL {
			err = a.use(t.Context(), time.Minute, func(ctx context.Context, s session) error { return s.query(ctx, statement, nil, newCollector(10)) })
			assert.True(t, apperr.Is(err, apperr.CodeInvalid), "%s: %v", statement, err)
		}
	}
	assert.NoFileExists(t, filepath.Join(dir, "out"))
}

func testLimits(t *testing.T, a *Address, s server, e engine) {
	for rows, truncated := range map[int]bool{2: true, 3: false} {
		result, err := a.Query(t.Context(), Query{SQL: "SELECT id FROM sales", MaxRows: rows})
		require.NoError(t, err)
		assert.Len(t, result.Rows, rows)
		assert.Equal(t, truncated, result.Truncated)
	}
	result, err := a.Query(t.Context(), Query{SQL: e.many})
	require.NoError(t, err)
	assert.True(t, result.Truncated)
	assert.Len(t, result.Rows, 33)

	_, err = a.Query(t.Context(), Query{SQL: e.large})
	assert.ErrorContains(t, err, "1 MiB for a value")

	_, err = a.Query(t.Context(), Query{SQL: e.endless, Timeout: 200 * time.Millisecond})
	assert.ErrorContains(t, err, "time limit of 200ms")

	if e.running == "" {
		return
	}
	running := func(want int) func() bool {
		return func() bool {
			var n int
			return s.admin.QueryRow(e.running).Scan(&n) == nil && n == want
		}
	}
	require.Eventually(t, running(0), 30*time.Second, 20*time.Millisecond)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	done := make(chan error, 1)
	go func() {
		_, err := a.Query(ctx, Query{SQL: e.endless, Timeout: MaxTimeout})
		done <- err
	}()
	require.Eventually(t, running(1), 30*time.Second, 20*time.Millisecond)
	cancel()
	assert.ErrorIs(t, <-done, context.Canceled)
	assert.Eventually(t, running(0), 30*time.Second, 20*time.Millisecond, "cancelling stops the query on the server")
}

func TestSQLiteKeepsItsOwnFeatures(t *testing.T) {
	t.Parallel()
	s := startSQLite(t)
	run(t, s.admin, "INSERT INTO sales (id, day) VALUES (4, '13.02.2027')", "CREATE VIRTUAL TABLE notes USING fts4 (body)", "INSERT INTO notes VALUES ('late order')")
	a, err := Parse(s.url, Server)
	require.NoError(t, err)
	result, err := a.Query(t.Context(), Query{SQL: "SELECT day, value, body, x'ff' FROM sales, json_each('[7]'), notes WHERE sales.id = 4 AND notes MATCH 'late'"})
	require.NoError(t, err)
	assert.Equal(t, [][]any{{"13.02.2027", int64(7), "late order", "(1 bytes of binary data)"}}, result.Rows)
}

func TestAddressesThatAreRefused(t *testing.T) {
	t.Parallel()
	for address, want := range map[string]string{
		"sqlite:sales.db":                              "only an admin",
		"oracle://u:hunter2@h/d":                       "must start with",
		"postgres://u:hunter2@h/d?host=/tmp":           "only an admin",
		"postgres://u:hunter2@h/d?sslkey=key.pem":      "only an admin",
		"postgres://u:hunter2@h/d?passfile=pass":       "not supported",
		"postgres://u:hunter2@a,b/d":                   "one host",
		"postgres:///d":                                "no host",
		"postgres://h/d":                               "no user",
		"postgres://u:hunter2@h":                       "no database",
		"postgres://u:1/hunter2@h/d":                   "not a valid address",
		"mysql://u:hunter2@h/d?allowAllFiles=true":     "not supported",
		"mysql://u:hunter2@h/d?multiStatements=true":   "not supported",
		"mysql://u:hunter2@h/d?socket=/tmp/mysql.sock": "only an admin",
	} {
		_, err := Parse(address, PrivateHosts)
		require.ErrorIs(t, err, ErrRefused, address)
		assert.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), "hunter2")
	}
}

func TestPostgresTakesNoPasswordFromTheEnvironment(t *testing.T) {
	passFile := filepath.Join(t.TempDir(), "pgpass")
	require.NoError(t, os.WriteFile(passFile, []byte("*:*:*:*:from-file\n"), 0o600))
	t.Setenv("PGPASSFILE", passFile)
	t.Setenv("PGPASSWORD", "from-environment")
	for _, user := range []*url.Userinfo{url.User("ann"), url.UserPassword("ann", `x' host='other`)} {
		a, err := Parse("postgres://"+user.String()+"@db.example/shop", Public)
		require.NoError(t, err)
		config, err := postgresConfig(a)
		require.NoError(t, err)
		want, _ := user.Password()
		assert.Equal(t, want, config.Password)
		assert.Equal(t, "db.example", config.Host)
		assert.Equal(t, "postgres://ann@db.example/shop", a.String())
	}
}

func TestPrepare(t *testing.T) {
	t.Parallel()
	params := map[string]any{"a": int64(1), "int": int64(2)}
	for text, want := range map[string]string{
		`SELECT :a::int, :a, :b`:             `SELECT $1::int, $2, :b`,
		`(SELECT $x$;:a$x$, E'\';:a', ":a")`: `(SELECT $x$;:a$x$, E'\';:a', ":a")`,
		"select 'it''s;' /* ; */ ;; -- end":  "select 'it''s;' /* ; */ ",
	} {
		statement, _, err := prepare(Postgres, text, params, false)
		require.NoError(t, err)
		assert.Equal(t, want, statement)
	}
	for text, want := range map[string]string{"SELECT 1; SELECT 2": "several statements", " ; -- x": "empty", "/* x */ delete from t": "read-only"} {
		_, _, err := prepare(Postgres, text, params, false)
		assert.ErrorContains(t, err, want)
	}
}

func FuzzPrepare(f *testing.F) {
	f.Add("SELECT ':a', `b`, [c], $$d$$, e'\\'' -- \n/*!*/ :a;")
	f.Fuzz(func(t *testing.T, text string) {
		for _, kind := range []Kind{Postgres, MySQL, SQLite} {
			if statement, _, err := prepare(kind, text, nil, false); err == nil {
				require.True(t, strings.HasPrefix(text, statement), "nothing is changed but the end")
			}
		}
	})
}
