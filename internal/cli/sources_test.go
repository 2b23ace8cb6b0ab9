package cli_test

import (
	"database/sql"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"belfry/internal/app/apptest"
	"belfry/internal/manifest"
)

// shopURL makes a database with the table orders, and returns its address.
func shopURL(t *testing.T) string {
	path := filepath.Join(t.TempDir(), "shop.db")
	file, err := sql.Open("sqlite3", path)
	require.NoError(t, err)
	defer file.Close()
	_, err = file.Exec("CREATE TABLE orders (day text, net real)")
	require.NoError(t, err)
	return "sqlite:" + path
}

func TestADryRunHasQueriesPrepared(t *testing.T) {
	const file = `databases:
  - {name: shop, url: {env: SHOP_URL}}
flows:
  - name: Sales
    steps:
      - key: sum
        action: {sql: {database: shop, query: "SELECT sum(%s) FROM orders WHERE day = {{params.day}}"}}
dashboards:
  - name: Shop
    panels:
      - {title: Sum, kind: number, database: shop, query: "SELECT sum(%s) FROM orders WHERE day >= {{from}}"}
`
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		sh := shellOf(t, s, "SHOP_URL="+shopURL(t))
		dryRun := []string{"apply", "-f", "-", "--dry-run"}
		out, warnings := sh.given(fmt.Sprintf(file, "net", "net")).exits(0, dryRun...)
		assert.Contains(t, out, "3 created")
		assert.Empty(t, warnings)

		_, complaint := sh.given(fmt.Sprintf(file, "nett", "net")).exits(2, dryRun...)
		assert.Regexp(t, `:7: flow "Sales": steps.0.action.sql.query: .*nett.*nearest are: net`, complaint)
		_, complaint = sh.given(fmt.Sprintf(file, "net", "gross")).exits(2, dryRun...)
		assert.Regexp(t, `:11: dashboard "Shop": panels.0.query: .*gross`, complaint)

		down := apptest.NewReceiver(t, func(_ int, w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) })
		elsewhere := strings.Replace(down.URL, "http://", "clickhouse://reader@", 1) + "/shop?secure=false"
		_, warnings = shellOf(t, s, "SHOP_URL="+elsewhere).given(fmt.Sprintf(file, "net", "net")).exits(0, dryRun...)
		assert.Contains(t, warnings, "panels.0.query could not be checked")
		assert.Empty(t, s.Do(`{ databases { id } }`).Get("databases").Array())
	})
}

func TestAScriptsSourceCanBeAFileBesideTheManifest(t *testing.T) {
	s := apptest.New(t)
	sh := shellOf(t, s)
	dir := filepath.Join(t.TempDir(), "belfry")
	write := func(name, content string) {
		path := filepath.Join(dir, name)
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
		require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	}
	naming := func(name, path string) string {
		return "scripts: [{name: " + name + ", interpreter: python, source: {file: " + path + "}}]"
	}
	write("a/jobs.yaml", naming("A", "run.py"))
	write("a/run.py", "print('ä')\n")
	write("b/jobs.yaml", naming("B", "run.py"))
	write("b/run.py", "print('b')\n")
	sh.ok("apply", "-f", dir)
	assert.Contains(t, sh.ok("export"), "print('ä')")
	assert.Contains(t, sh.ok("apply", "-f", dir), "2 unchanged")
	write("b/run.py", "print('c')\n")
	assert.Contains(t, sh.ok("apply", "-f", dir), "1 updated")

	for _, path := range []string{"../a/run.py", filepath.Join(dir, "a/run.py"), "missing.py"} {
		write("b/jobs.yaml", naming("B", path))
		_, complaint := sh.exits(2, "apply", "-f", dir)
		assert.Contains(t, complaint, "must be a file in its folder")
	}
	const unsent = `mutation($yaml: String!) { applyManifest(input: {yaml: $yaml}) { name } }`
	assert.Contains(t, s.Refused(unsent, obj{"yaml": naming("C", "run.py")}).Message, "needs the file run.py")
}

func TestTablesAndNotesSurviveAnExport(t *testing.T) {
	const file = `databases:
  - name: shop
    url: {env: SHOP_URL}
    tables: [orders, "*_2027"]
    notes:
      - {table: orders, text: "Tests: never count."}
      - {table: orders, column: net, text: "Revenue,\nwithout tax. 매출"}
`
	const stored = `[{"tables":["orders","*_2027"],"notes":[
		{"table":"orders","column":null,"text":"Tests: never count."},{"table":"orders","column":"net","text":"Revenue,\nwithout tax. 매출"}]}]`
	read := func(s *apptest.Server) string {
		return s.Do(`{ databases { tables notes { table column text } } }`).Get("databases").Raw
	}
	first, second, address := apptest.New(t), apptest.New(t), shopURL(t)
	sh := shellOf(t, first, "SHOP_URL="+address)
	sh.given(file).ok("apply", "-f", "-")
	assert.JSONEq(t, stored, read(first))
	exported := sh.ok("export", "--installation")
	assert.Contains(t, shellOf(t, first).given(exported).ok("apply", "-f", "-"), "0 created, 0 updated")

	var secrets []string
	for _, name := range manifest.SecretNames(exported) {
		secrets = append(secrets, name+"="+address)
	}
	shellOf(t, second, secrets...).given(exported).ok("apply", "-f", "-")
	assert.JSONEq(t, stored, read(second))

	sh.given("databases: [{name: shop, url: {env: SHOP_URL}}]").ok("apply", "-f", "-")
	assert.JSONEq(t, `[{"tables":[],"notes":[]}]`, read(first))
}
