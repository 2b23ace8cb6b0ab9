package datasource

import (
	"database/sql"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestSQLiteSaysWhatAQueryLacks(t *testing.T) {
	path := filepath.Join(t.TempDir(), "tables.sqlite")
	file, err := sql.Open("sqlite3", path)
	require.NoError(t, err)
	_, err = file.ExecContext(t.Context(), `CREATE TABLE sales (day, store, tags); CREATE TABLE "Sales regions" (store)`)
	require.NoError(t, err)
	require.NoError(t, file.Close())

	named := regexp.MustCompile(`(table|column) “[^”]*”`)
	for query, want := range map[string][]string{
		`SELECT * FROM sales s JOIN "sales REGIONS" r USING (store) -- FROM old`:       nil,
		`SELECT value FROM sales, json_each(sales.tags) WHERE day IS DISTINCT FROM 1;`: nil,
		`SELECT * FROM json_each ('[]'), main.sales, sqlite_master`:                    nil,
		`WITH RECURSIVE n(i) AS (SELECT 1 UNION SELECT i FROM n) SELECT * FROM n`:      nil,
		`SELECT * FROM sales WHERE day = DATE '{{yesterday}}' AND store = {{vars.S}}`:  nil,

		`SELECT * FROM sales, gone`:                                         {"table “gone”"},
		`SELECT * FROM (gone)`:                                              {"table “gone”"},
		`SELECT * FROM 'gone' WHERE day = {{yesterday}}`:                    {"table “gone”"},
		`SELECT * FROM sales WHERE store IN gone`:                           {"table “gone”"},
		`SELECT * FROM main.gone`:                                           {"table “main.gone”"},
		`WITH x AS (SELECT a FROM [old one]) SELECT * FROM x, "new" -- end`: {"table “old one”", "table “new”"},
		`SELECT amount FROM sales`:                                          {"column “amount”"},
		`SELECT "amount" FROM sales`:                                        {"column “amount”"},
	} {
		why, err := lacksIn(t.Context(), path, query)
		require.NoError(t, err, query)
		assert.Equal(t, want, named.FindAllString(why.String(), -1), query)
	}
}
