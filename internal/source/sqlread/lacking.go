package sqlread

import (
	"context"
	"slices"
	"strings"
	"time"

	"belfry/internal/apperr"
)

const (
	// compileTimeout is how long SQLite may take to compile a statement without running it.
	compileTimeout = 5 * time.Second
	// maxLacking is the most missing tables that are named.
	maxLacking = 20
)

// Lacking is what a statement names, and its database does not have.
type Lacking struct {
	Tables []string
	// Column is the first column that is missing. It is looked for only when no table is missing.
	Column string
}

// Lacks has SQLite compile a query for a file, without running it, and returns the names that it could not find.
// A query that is wrong in some other way lacks nothing.
func Lacks(ctx context.Context, path string, q Query) (Lacking, error) {
	statement, _, err := prepare(SQLite, q.SQL, q.Params, false)
	if apperr.As(err) != nil {
		return Lacking{}, nil
	}
	if err != nil {
		return Lacking{}, err
	}
	out, err := confinedSession{path: path, timeout: compileTimeout}.run(ctx, sqliteJob{Statement: statement, OnlyCompile: true})
	return out.Lacking, err
}

// lacks compiles a statement. SQLite stops at the first table that is missing, so each one gets a stand-in for the next try.
func (s *sqliteSession) lacks(statement string) Lacking {
	var found Lacking
	statement = withBackticks(statement)
	for len(found.Tables) < maxLacking {
		complaint := s.compile(withStandIns(statement, found.Tables))
		table, isTable := strings.CutPrefix(complaint, "no such table: ")
		if isTable && !slices.Contains(found.Tables, table) {
			found.Tables = append(found.Tables, table)
			continue
		}
		column, isColumn := strings.CutPrefix(complaint, "no such column: ")
		if isColumn && len(found.Tables) == 0 {
			found.Column = column
		}
		break
	}
	return found
}

// compile returns what SQLite has against a statement, or nothing.
func (s *sqliteSession) compile(statement string) string {
	compiled, err := s.conn.Prepare(statement)
	if err != nil {
		return err.Error()
	}
	_ = compiled.Close()
	return ""
}

// withStandIns puts a statement inside a WITH clause that defines some tables.
func withStandIns(statement string, tables []string) string {
	if len(tables) == 0 {
		return statement
	}
	definitions := make([]string, len(tables))
	for i, table := range tables {
		definitions[i] = "`" + strings.ReplaceAll(table, "`", "``") + "` AS (SELECT 1)"
	}
	// The line break ends a comment at the end of the statement.
	return "WITH " + strings.Join(definitions, ", ") + " SELECT 1 FROM (" + statement + "\n)"
}
