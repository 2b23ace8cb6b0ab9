package sqlread

import (
	"crypto/rand"
	"database/sql"
	"fmt"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	_ "github.com/jackc/pgx/v5/stdlib"
	"github.com/stretchr/testify/require"
)

// server is a database with a table of sales, its address, and a connection that may write.
type server struct {
	url   string
	admin *sql.DB
}

func connect(t *testing.T, driver, source string) *sql.DB {
	db, err := sql.Open(driver, source)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, db.Close()) })
	return db
}

func run(t *testing.T, db *sql.DB, statements ...string) {
	t.Helper()
	for _, statement := range statements {
		_, err := db.Exec(statement)
		require.NoError(t, err)
	}
}

func withSales(t *testing.T, address string, admin *sql.DB) server {
	run(t, admin, "CREATE TABLE sales (id integer, day date, city varchar(20), amount decimal(10,2))",
		`INSERT INTO sales VALUES (1, '2027-02-13', 'Köln, "Süd"', 12.5), (2, '2027-03-01', '서울', NULL), (3, '2027-03-02', '', 0.25)`)
	return server{address, admin}
}

func startSQLite(t *testing.T) server {
	path := filepath.Join(t.TempDir(), "sales 100%.db")
	return withSales(t, "sqlite:"+path, connect(t, "sqlite3", path))
}

// startPostgres makes a database on the tests' server, whose account is a superuser.
func startPostgres(t *testing.T) server {
	address, err := url.Parse(os.Getenv("BELFRY_TEST_DATABASE_URL"))
	require.NoError(t, err)
	if address.Scheme == "" {
		t.Skip("no PostgreSQL: BELFRY_TEST_DATABASE_URL is not set")
	}
	root, name := connect(t, "pgx", address.String()), "sqlread_"+strings.ToLower(rand.Text())
	run(t, root, "CREATE DATABASE "+name+" TEMPLATE template0")
	t.Cleanup(func() { run(t, root, "DROP DATABASE "+name+" WITH (FORCE)", "DROP ROLE IF EXISTS "+name) })
	address.Path = "/" + name
	return withSales(t, address.String(), connect(t, "pgx", address.String()))
}

// startPostgresOwner is startPostgres with an ordinary account that owns the table.
func startPostgresOwner(t *testing.T) server {
	s := startPostgres(t)
	address, err := url.Parse(s.url)
	require.NoError(t, err)
	name := address.Path[1:]
	run(t, s.admin, "CREATE ROLE "+name+` LOGIN PASSWORD 'p''a ss\@'`, "ALTER TABLE sales OWNER TO "+name)
	address.User = url.UserPassword(name, `p'a ss\@`)
	return server{address.String(), s.admin}
}

// startMariaDB starts a server of the test's own, on which the account may do everything.
func startMariaDB(t *testing.T) server {
	program, err := exec.LookPath("mariadbd")
	if err != nil {
		if program, err = exec.LookPath("/usr/sbin/mariadbd"); err != nil {
			t.Skip("MariaDB is not installed")
		}
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	port := listener.Addr().(*net.TCPAddr).Port
	require.NoError(t, listener.Close())
	dir := t.TempDir()
	cmd := exec.Command(program, "--no-defaults", "--user=root", "--skip-grant-tables", "--datadir="+dir, "--socket=mariadb.sock",
		"--bind-address=127.0.0.1", fmt.Sprintf("--port=%d", port), "--innodb-log-file-size=4M", "--innodb-buffer-pool-size=16M", "--character-set-server=utf8mb4")
	require.NoError(t, cmd.Start())
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
	source := fmt.Sprintf("root@tcp(127.0.0.1:%d)/", port)
	root := connect(t, "mysql", source)
	require.Eventually(t, func() bool { return root.Ping() == nil }, time.Minute, 50*time.Millisecond)
	run(t, root, "CREATE DATABASE shop")
	return withSales(t, fmt.Sprintf("mysql://root@127.0.0.1:%d/shop", port), connect(t, "mysql", source+"shop"))
}
