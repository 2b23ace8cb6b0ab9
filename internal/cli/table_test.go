package cli_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"belfry/internal/app/apptest"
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
