package cli_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"belfry/internal/app/apptest"
	"belfry/internal/db"
)

func TestTableImport(t *testing.T) {
	t.Parallel()
	s := apptest.New(t)
	sh := shellOf(t, s)
	file := filepath.Join(t.TempDir(), "sales.csv")
	require.NoError(t, os.WriteFile(file, []byte("Day,Zip,Amount\n01/02/2027,10115,5\n"), 0o600))

	_, question := sh.exits(2, "table", "import", file, "--dry-run")
	assert.Contains(t, question, "--date-order: ")
	sh.exits(0, "table", "import", file, "--date-order", "day-first", "--dry-run")
	assert.Empty(t, s.Do(`{ databases { id } }`).Get("databases").Array())

	answered := []string{"table", "import", file, "--date-order", "day-first", "--columns", "zip=text", "--no-split"}
	made, _ := sh.exits(0, answered...)
	assert.Regexp(t, `sales +1`, made)
	_, question = sh.exits(2, answered...)
	assert.Contains(t, question, "--on-conflict: ")
	sh.exits(0, append(answered, "--on-conflict", "append")...)

	database := s.Do(`{ databases { id } }`).Get("databases.0.id").Str
	rows := s.Do(`query($id: ID!) { queryDatabase(id: $id, sql: "SELECT day, zip, sum(amount) FROM sales") { rows } }`, obj{"id": database})
	assert.Equal(t, `[["2027-02-01","10115",10]]`, rows.Get("queryDatabase.rows").Raw)
}

func TestARestoredLinkedTableIsRefreshedWithItsSecret(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		source := apptest.NewReceiver(t, func(n int, w http.ResponseWriter, _ *http.Request) {
			_, _ = fmt.Fprintf(w, "Region,Amount\nNorth,%d\n", n)
		})
		input := obj{"table": "orders", "url": source.URL, "headers": []obj{{"name": "X-Key", "value": "open-sesame", "secret": true}}}
		database := s.Do(`mutation($input: LinkTableInput!) { linkTable(input: $input) { id linkedTables { id } } }`, obj{"input": input}).Get("linkTable")
		empty := s.Do(`mutation { createEmptyDatabase(name: "Empty") { id } }`).Get("createEmptyDatabase.id").Str
		file := filepath.Join(t.TempDir(), "backup.db")
		shellOf(t, s).ok("backup", file)

		at := db.Location{Dir: t.TempDir()}
		shellOf(t, s, "BELFRY_DATA_DIR="+at.Dir, "BELFRY_DATABASE_URL=").ok("restore", file)
		restored := apptest.Start(t, at)
		answer := func(id, sql string) string {
			return restored.Do(`query($id: ID!, $sql: String!) { queryDatabase(id: $id, sql: $sql) { rows } }`, obj{"id": id, "sql": sql}).Get("queryDatabase.rows").Raw
		}
		assert.Equal(t, "[[0]]", answer(empty, "SELECT count(*) FROM sqlite_schema"))
		assert.Equal(t, "[[1]]", answer(database.Get("id").Str, "SELECT amount FROM orders"))
		restored.Do(`mutation($id: ID!) { refreshLinkedTable(id: $id) { id } }`, obj{"id": database.Get("linkedTables.0.id").Str})
		assert.Equal(t, "[[2]]", answer(database.Get("id").Str, "SELECT amount FROM orders"))
		assert.Equal(t, "open-sesame", source.Calls()[1].Header.Get("X-Key"))
	})
}
