package sqlread

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mattn/go-sqlite3"

	"belfry/internal/apperr"
	"belfry/internal/i18n"
)

// sqliteRecursive is SQLITE_RECURSIVE, which the driver does not export.
const sqliteRecursive = 33

type sqliteSession struct{ conn *sqlite3.SQLiteConn }

func openSQLite(ctx context.Context, path string) (session, error) {
	path, err := sqliteFile(path)
	if err != nil {
		return nil, err
	}
	uri := url.URL{Scheme: "file", Path: path, RawQuery: "mode=ro&_query_only=on&_busy_timeout=5000"}
	conn, err := (&sqlite3.SQLiteDriver{}).Open(uri.String())
	if err != nil {
		return nil, refused("the file cannot be read as a SQLite database: %v", err)
	}
	s := &sqliteSession{conn.(*sqlite3.SQLiteConn)}
	if _, err := s.conn.Exec(fmt.Sprint("PRAGMA hard_heap_limit = ", sqliteHeap), nil); err != nil {
		s.close()
		return nil, refused("the file cannot be read as a SQLite database: %v", err)
	}
	s.conn.SetLimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)
	s.conn.SetLimit(sqlite3.SQLITE_LIMIT_LENGTH, maxValue)
	s.conn.RegisterAuthorizer(authorize)

	own := newCollector(3)
	if err = s.query(ctx, "SELECT 1 FROM sqlite_schema WHERE name IN "+ownTables, nil, own); err != nil {
		err = refused("the file cannot be read as a SQLite database: %v", err)
	} else if len(own.Rows) == 3 {
		err = errOwnDatabase
	}
	if err != nil {
		s.close()
		return nil, err
	}
	return s, nil
}

// sqliteFile resolves the path of a database file.
func sqliteFile(path string) (string, error) {
	path, err := filepath.Abs(path)
	if err == nil {
		path, err = filepath.EvalSymlinks(path)
	}
	if err != nil {
		return "", refused("there is no such file on the server")
	}
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || strings.HasSuffix(path, "-shm") || strings.HasSuffix(path, "-wal") {
		return "", refused("the path is not that of a database file")
	}
	return path, nil
}

// authorize is asked by SQLite about each thing that a statement would do.
func authorize(action int, first, second, _ string) int {
	allowed := false
	switch action {
	case sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqliteRecursive:
		allowed = true
	case sqlite3.SQLITE_FUNCTION:
		allowed = !slices.Contains([]string{"load_extension", "fts3_tokenizer"}, strings.ToLower(second))
	case sqlite3.SQLITE_PRAGMA:
		// Full-text tables ask for data_version and page_size.
		allowed = slices.Contains([]string{"table_info", "table_xinfo", "table_list", "foreign_key_list", "index_list", "data_version"}, first) ||
			first == "page_size" && second == ""
	case sqlite3.SQLITE_UPDATE:
		// SQLite asks this as it declares a virtual table, such as json_each. Nothing is written.
		allowed = first == "sqlite_master"
	}
	if allowed {
		return sqlite3.SQLITE_OK
	}
	return sqlite3.SQLITE_DENY
}

func (s *sqliteSession) check(ctx context.Context, statement string, args []any) error {
	return explain(ctx, s, statement, args)
}

// explain has SQLite compile a statement, and list the program in place of running it.
func explain(ctx context.Context, s session, statement string, args []any) error {
	return s.query(ctx, "EXPLAIN "+statement, args, newCollector(1))
}

func (s *sqliteSession) query(ctx context.Context, statement string, args []any, out *collector) error {
	if strings.Contains(statement, `"`) {
		strict, err := s.conn.Prepare(withBackticks(statement))
		if err != nil && strings.HasPrefix(err.Error(), "no such column") {
			return apperr.Invalid("sql", "%v; a name goes in double quotes, and text in single ones", err)
		} else if err == nil {
			_ = strict.Close()
		}
	}
	named := make([]driver.NamedValue, len(args))
	for i, arg := range args {
		value, err := driver.DefaultParameterConverter.ConvertValue(arg)
		if err != nil {
			return sqliteError(err)
		}
		named[i] = driver.NamedValue{Ordinal: i + 1, Value: value}
	}
	rows, err := s.conn.QueryContext(ctx, statement, named)
	if err != nil {
		return sqliteError(err)
	}
	defer func() { _ = rows.Close() }()
	if err := out.start(slices.Clone(rows.Columns())); err != nil {
		return err
	}
	// By these types the driver would parse DATE columns, and turn what it cannot parse into the year 1.
	clear(rows.(*sqlite3.SQLiteRows).DeclTypes())

	values := make([]driver.Value, len(out.Columns))
	for !out.Truncated {
		if err := rows.Next(values); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return sqliteError(err)
		}
		row := make([]any, len(values))
		for i, value := range values {
			row[i] = value
		}
		if err := out.add(row); err != nil {
			return err
		}
	}
	return nil
}

func sqliteError(err error) error {
	switch e, _ := errors.AsType[sqlite3.Error](err); e.Code {
	case sqlite3.ErrTooBig:
		return errLargeValue
	case sqlite3.ErrNomem:
		return stoppedAt(i18n.Say("memory limit of %d MiB", sqliteHeap>>20))
	case sqlite3.ErrAuth, sqlite3.ErrReadonly:
		return apperr.Invalid("sql", "the database is read-only: %v", err)
	case sqlite3.ErrBusy:
		return unreachable(err)
	}
	return apperr.Invalid("sql", "%v", err)
}

func (s *sqliteSession) close() { _ = s.conn.Close() }
