package sqlread

import "testing"

// StartEngine gives the tests outside the package a database with the table sales.
func StartEngine(t *testing.T, kind Kind) *Address {
	start := map[Kind]func(*testing.T) server{SQLite: startSQLite, Postgres: startPostgres, MySQL: startMariaDB}[kind]
	address, err := Parse(start(t).url, Server)
	if err != nil {
		t.Fatal(err)
	}
	return address
}
