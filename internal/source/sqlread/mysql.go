package sqlread

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net"
	"strings"
	"time"

	"github.com/go-sql-driver/mysql"

	"belfry/internal/apperr"
	"belfry/internal/source/sqlread/warehouse"
)

var mysqlSchema = warehouse.SchemaQueries{
	Zone: "SELECT IF(@@session.time_zone = 'SYSTEM', @@system_time_zone, @@session.time_zone)",
	Tables: `SELECT table_name, IF(table_type = 'VIEW', '', table_comment), table_type = 'VIEW', table_rows FROM information_schema.tables
WHERE table_schema = DATABASE() ORDER BY BINARY table_name`,
	Columns: `SELECT table_name, column_name, column_type, column_comment, NULL FROM information_schema.columns
WHERE table_schema = DATABASE() ORDER BY BINARY table_name, ordinal_position`,
	Keys: `SELECT table_name, column_name, CONCAT(referenced_table_name, '.', referenced_column_name) FROM information_schema.key_column_usage
WHERE table_schema = DATABASE() AND (constraint_name = 'PRIMARY' OR referenced_table_name IS NOT NULL)`,
}

// mysqlTooManyConnections is the one refusal of a connection that passes.
const mysqlTooManyConnections = 1040

// mysqlSession is read-only as a whole, since a statement such as DROP would end a mere transaction.
// The driver's defaults refuse several statements in one, and a server's request for a local file.
type mysqlSession struct {
	pool *sql.DB
	conn *sql.Conn
	id   int64
	// running is set while the server may still be working on a query.
	running bool
}

func openMySQL(ctx context.Context, a *Address, timeout time.Duration) (session, error) {
	config := mysql.NewConfig()
	config.User = a.url.User.Username()
	config.Passwd = a.password()
	config.DBName = a.database()
	config.Net = "tcp"
	config.Addr = net.JoinHostPort(a.url.Hostname(), cmp.Or(a.url.Port(), "3306"))
	if socket := a.url.Query().Get("socket"); socket != "" {
		config.Net = "unix"
		config.Addr = socket
	}
	config.TLSConfig = cmp.Or(a.url.Query().Get("tls"), "preferred")
	config.DialFunc = a.dial
	// The server cannot tell that two parameters are equal, so it would refuse an expression in both SELECT and GROUP BY.
	config.InterpolateParams = true
	config.Logger = &mysql.NopLogger{}
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return nil, refused("has a value of tls other than true, false, skip-verify or preferred")
	}
	s := &mysqlSession{pool: sql.OpenDB(connector)}
	if err := s.begin(ctx, timeout); err != nil {
		s.close()
		if e, ok := errors.AsType[*mysql.MySQLError](err); ok && e.Number != mysqlTooManyConnections {
			return nil, apperr.Conflict("the database refused the connection: %s", e.Message)
		}
		return nil, unreachable(err)
	}
	return s, nil
}

func (s *mysqlSession) begin(ctx context.Context, timeout time.Duration) (err error) {
	s.conn, err = s.pool.Conn(ctx)
	if err != nil {
		return err
	}
	var version string
	if err := s.conn.QueryRowContext(ctx, "SELECT CONNECTION_ID(), VERSION()").Scan(&s.id, &version); err != nil {
		return err
	}
	limit := fmt.Sprintf("SET SESSION max_execution_time = %d", timeout.Milliseconds())
	if strings.Contains(version, "MariaDB") {
		limit = fmt.Sprintf("SET SESSION max_statement_time = %.3f", timeout.Seconds())
	}
	for _, statement := range []string{limit, "SET SESSION TRANSACTION READ ONLY", "START TRANSACTION READ ONLY"} {
		if _, err := s.conn.ExecContext(ctx, statement); err != nil {
			return err
		}
	}
	return nil
}

func (s *mysqlSession) check(ctx context.Context, statement string, _ []any) error {
	prepared, err := s.conn.PrepareContext(ctx, statement)
	if err != nil {
		return s.failed(err)
	}
	_ = prepared.Close() // the connection ends next
	return nil
}

func (s *mysqlSession) query(ctx context.Context, statement string, args []any, out *collector) error {
	args, zoned := withoutZones(args)
	if zoned {
		// MySQL reads a time for a TIMESTAMP column in the session's zone, and MariaDB takes no offset.
		if _, err := s.conn.ExecContext(ctx, "SET time_zone = '+00:00'"); err != nil {
			return s.failed(err)
		}
	}
	s.running = true
	rows, err := s.conn.QueryContext(ctx, statement, args...)
	if err != nil {
		return s.failed(err)
	}
	defer func() {
		s.stop() // or closing the rows would read them all
		_ = rows.Close()
	}()
	types, err := rows.ColumnTypes()
	if err != nil {
		return s.failed(err)
	}
	columns := make([]string, len(types))
	for i, column := range types {
		columns[i] = column.Name()
	}
	if err := out.start(columns); err != nil {
		return err
	}
	for rows.Next() {
		row, err := mysqlRow(rows, types)
		if err != nil {
			return s.failed(err)
		}
		if err := out.add(row); err != nil || out.Truncated {
			return err
		}
	}
	if err := rows.Err(); err != nil {
		return s.failed(err)
	}
	s.running = false
	return nil
}

func mysqlRow(rows *sql.Rows, types []*sql.ColumnType) ([]any, error) {
	row := make([]any, len(types))
	into := make([]any, len(types))
	for i := range row {
		into[i] = &row[i]
	}
	if err := rows.Scan(into...); err != nil {
		return nil, err
	}
	for i, cell := range row {
		raw, ok := cell.([]byte)
		switch kind := types[i].DatabaseTypeName(); {
		case ok && strings.HasSuffix(kind, "DECIMAL"):
			row[i] = number(string(raw))
		case ok && kind == "BIT" && len(raw) == 1:
			row[i] = int64(raw[0])
		}
	}
	return row, nil
}

func (s *mysqlSession) failed(err error) error {
	if e, ok := errors.AsType[*mysql.MySQLError](err); ok {
		s.running = false
		return apperr.Invalid("sql", "%s", e.Message)
	}
	return unreachable(err)
}

func (s *mysqlSession) schema(ctx context.Context) (*Schema, error) {
	schema, err := mysqlSchema.Read(readerOf(ctx, s))
	if err != nil {
		return nil, err
	}
	quoteNames(MySQL, schema)
	return schema, nil
}

// stop ends an unfinished query from a second connection: the server does not notice a dropped one.
func (s *mysqlSession) stop() {
	if s.running {
		ctx, cancel := context.WithTimeout(context.Background(), 3*time.Second)
		defer cancel()
		_, _ = s.pool.ExecContext(ctx, fmt.Sprintf("KILL %d", s.id))
		s.running = false
	}
}

func (s *mysqlSession) close() {
	s.stop()
	if s.conn != nil {
		_ = s.conn.Close()
	}
	_ = s.pool.Close()
}
