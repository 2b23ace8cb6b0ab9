package sqlread

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"
	"github.com/jackc/pgx/v5/pgtype"

	"belfry/internal/apperr"
	"belfry/internal/source/sqlread/warehouse"
)

// A query runs as a cursor in a read-only transaction that is never committed. The grammar of a
// cursor takes one SELECT and nothing else, so there is no COPY, DO or SET.
//
// A superuser's SELECT could still read the server's files, and could undo a SET ROLE with set_config.
// So its rows are fetched inside a security-definer function of the role pg_read_all_data, where
// PostgreSQL allows no change of role. That role does not pass row-level security, which must then be an error and not an empty table.
const shedSuperuser = `
SET TRANSACTION READ WRITE;
SET LOCAL ROLE pg_read_all_data;
SET LOCAL row_security = off;
CREATE FUNCTION pg_temp.belfry_fetch(c refcursor, n int) RETURNS SETOF text LANGUAGE plpgsql SECURITY DEFINER AS $$
DECLARE r record;
BEGIN
  FOR i IN 1..n LOOP
    FETCH c INTO r;
    EXIT WHEN NOT FOUND;
    RETURN NEXT r::text;
  END LOOP;
END $$;`

const postgresChecks = `SELECT
  (SELECT count(DISTINCT relname) FROM pg_catalog.pg_class WHERE relname IN ` + ownTables + `) = 3,
  EXISTS (SELECT FROM pg_catalog.pg_roles WHERE rolsuper AND pg_catalog.pg_has_role(session_user, oid, 'MEMBER'))`

// postgresListed is the condition on pg_class c and pg_namespace n for what people query.
const postgresListed = `c.relkind IN ('r', 'p', 'v', 'm', 'f') AND NOT c.relispartition
  AND n.nspname <> 'information_schema' AND n.nspname !~ '^pg_' AND has_schema_privilege(n.oid, 'USAGE')`

var postgresSchema = warehouse.SchemaQueries{
	Zone: "SELECT current_setting('TimeZone')",
	Tables: `SELECT c.oid::regclass::text, obj_description(c.oid, 'pg_class'), c.relkind IN ('v', 'm'),
  greatest(c.reltuples, pg_stat_get_live_tuples(c.oid))::bigint
FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace WHERE ` + postgresListed + ` ORDER BY 1`,
	Columns: `WITH enums AS (SELECT enumtypid, string_agg(quote_literal(enumlabel), ', ' ORDER BY enumsortorder) AS labels FROM pg_enum GROUP BY 1),
checks AS (SELECT conrelid, conkey[1] AS attnum,
    min(regexp_replace(substring(pg_get_constraintdef(oid) FROM '= ANY \(+ARRAY\[([^]]*)'), '::[a-z ]+', '', 'g')) AS labels
  FROM pg_constraint WHERE contype = 'c' AND cardinality(conkey) = 1 GROUP BY 1, 2)
SELECT c.oid::regclass::text, a.attname, format_type(a.atttypid, a.atttypmod), d.description, coalesce(e.labels, k.labels)
FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace JOIN pg_attribute a ON a.attrelid = c.oid
  LEFT JOIN pg_description d ON d.objoid = c.oid AND d.objsubid = a.attnum AND d.classoid = 'pg_class'::regclass
  LEFT JOIN enums e ON e.enumtypid = a.atttypid LEFT JOIN checks k ON k.conrelid = c.oid AND k.attnum = a.attnum
WHERE ` + postgresListed + ` AND a.attnum > 0 AND NOT a.attisdropped AND has_column_privilege(c.oid, a.attnum, 'SELECT')
ORDER BY 1, a.attnum`,
	Keys: `SELECT k.conrelid::regclass::text, a.attname, k.confrelid::regclass::text || '.' || f.attname
FROM pg_constraint k CROSS JOIN LATERAL unnest(k.conkey, k.confkey) AS pair(own, other)
  JOIN pg_attribute a ON a.attrelid = k.conrelid AND a.attnum = pair.own
  LEFT JOIN pg_attribute f ON f.attrelid = k.confrelid AND f.attnum = pair.other
WHERE k.contype IN ('p', 'f') AND k.conparentid = 0`,
}

type postgresSession struct {
	conn      *pgconn.PgConn
	superuser bool
	// searchPath is the address's schema, if it names one.
	searchPath string
}

// postgresConfig takes no credential from this process's environment or home folder,
// where the driver would look for those of Belfry's own database.
func postgresConfig(a *Address) (*pgconn.Config, error) {
	settings := url.Values{
		"host": {a.url.Hostname()}, "port": {a.url.Port()}, "user": {a.url.User.Username()}, "dbname": {a.database()},
		"password": {a.password()}, "passfile": {""}, "options": {""}, "application_name": {"belfry"},
		"sslmode": {"prefer"}, "sslrootcert": {""}, "sslcert": {""}, "sslkey": {""}, "target_session_attrs": {"any"},
	}
	for key, values := range a.url.Query() {
		settings[key] = values
	}
	delete(settings, "schema")
	var text strings.Builder
	escape := strings.NewReplacer(`\`, `\\`, `'`, `\'`)
	for key := range settings {
		fmt.Fprintf(&text, "%s='%s' ", key, escape.Replace(settings.Get(key)))
	}
	config, err := pgconn.ParseConfig(text.String())
	if err != nil {
		return nil, refused("has a port or an option with a value that PostgreSQL does not take")
	}
	if config.RuntimeParams["options"] == "" {
		delete(config.RuntimeParams, "options") // PgBouncer refuses it, even empty.
	}
	config.RuntimeParams["client_encoding"] = "UTF8"
	config.DialFunc = a.dial
	config.MaxProtocolMessageBodyLen = maxResult
	return config, nil
}

func openPostgres(ctx context.Context, a *Address, timeout time.Duration) (session, error) {
	config, err := postgresConfig(a)
	if err != nil {
		return nil, err
	}
	conn, err := pgconn.ConnectConfig(ctx, config)
	if e, ok := errors.AsType[*pgconn.PgError](err); ok && !postgresBusy(e) {
		return nil, apperr.Conflict("the database refused the connection: %s", e.Message)
	} else if err != nil {
		return nil, unreachable(errors.Unwrap(err))
	}
	s := &postgresSession{conn: conn, searchPath: a.url.Query().Get("schema")}
	if err := s.begin(ctx, timeout); err != nil {
		s.close()
		return nil, err
	}
	return s, nil
}

func (s *postgresSession) begin(ctx context.Context, timeout time.Duration) error {
	results, err := s.conn.Exec(ctx, postgresChecks).ReadAll()
	if err != nil {
		return postgresError(err)
	}
	if len(results) != 1 || len(results[0].Rows) != 1 || len(results[0].Rows[0]) != 2 {
		return apperr.Conflict("the server does not answer as PostgreSQL does")
	}
	if string(results[0].Rows[0][0]) == "t" {
		return errOwnDatabase
	}
	setup := "BEGIN;"
	s.superuser = string(results[0].Rows[0][1]) == "t"
	if s.superuser {
		setup += shedSuperuser
	}
	setup += fmt.Sprintf(`SET TRANSACTION READ ONLY; SET LOCAL statement_timeout = %d; SET LOCAL DateStyle = ISO;
		SET LOCAL standard_conforming_strings = on; SET LOCAL cursor_tuple_fraction = 1`, timeout.Milliseconds())
	if s.searchPath != "" {
		setup += `; SET LOCAL search_path = "` + strings.ReplaceAll(s.searchPath, `"`, `""`) + `", public`
	}
	err = s.conn.Exec(ctx, setup).Close()
	if e, ok := errors.AsType[*pgconn.PgError](err); ok && s.superuser {
		return apperr.Conflict("the account is a superuser, and its rights could not be dropped (%s); use an account that can only read", e.Message)
	}
	return postgresError(err)
}

// check opens the cursor for a statement, which plans it. Nothing runs before a row is fetched.
func (s *postgresSession) check(ctx context.Context, statement string, args []any) error {
	values, types, err := s.bind(ctx, statement, args)
	if err != nil {
		return err
	}
	if _, err := s.conn.ExecParams(ctx, "DECLARE belfry NO SCROLL CURSOR FOR "+statement, values, types, nil, nil).Close(); err != nil {
		if s.superuser && strings.Contains(err.Error(), "row-level security") {
			return apperr.Invalid("sql", "%v. Belfry drops a superuser's rights; use an account that may read the rows", postgresError(err))
		}
		return postgresError(err)
	}
	return nil
}

func (s *postgresSession) query(ctx context.Context, statement string, args []any, out *collector) error {
	if err := s.check(ctx, statement, args); err != nil {
		return err
	}
	shape, err := s.conn.Prepare(ctx, "", "FETCH belfry", nil)
	if err != nil {
		return postgresError(err)
	}
	columns := make([]string, len(shape.Fields))
	for i, field := range shape.Fields {
		columns[i] = field.Name
	}
	moneyScale := 0
	if slices.ContainsFunc(shape.Fields, func(f pgconn.FieldDescription) bool { return f.DataTypeOID == moneyOID }) {
		zero := s.conn.ExecParams(ctx, "SELECT scale(0::money::numeric)", nil, nil, nil, nil).Read()
		if zero.Err != nil {
			return postgresError(zero.Err)
		}
		if len(zero.Rows) != 1 {
			return postgresError(io.ErrUnexpectedEOF)
		}
		moneyScale, _ = strconv.Atoi(string(zero.Rows[0][0])) // it is an integer
	}
	if err := out.start(columns); err != nil {
		return err
	}
	fetch := "FETCH %d FROM belfry"
	if s.superuser {
		fetch = "SELECT pg_temp.belfry_fetch('belfry', %d)"
	}
	reader := s.conn.ExecParams(ctx, fmt.Sprintf(fetch, out.limit+1), nil, nil, nil, nil)
	for reader.NextRow() {
		cells := reader.Values()
		if s.superuser && len(cells) == 1 {
			cells = splitRecord(cells[0])
		}
		row := make([]any, len(columns))
		for i, cell := range cells[:min(len(cells), len(row))] {
			row[i] = postgresValue(cell, shape.Fields[i].DataTypeOID, moneyScale)
		}
		if err := out.add(row); err != nil || out.size > out.room {
			// The rest is not wanted, and closing the reader would wait for it.
			_ = s.conn.Conn().Close()
			_, _ = reader.Close()
			return err
		}
	}
	_, err = reader.Close()
	return postgresError(err)
}

var (
	// errUngrouped may go away when equal values share one parameter. PostgreSQL matches an expression in SELECT
	// with one in GROUP BY only if both have the same parameters.
	errUngrouped    = errors.New("an expression is not grouped")
	parameterNumber = regexp.MustCompile(`\$(\d+)`)
)

// bind has the server work out the arguments' types. One that nothing gives a type, as in concat($1) or $1 IS NULL, is text.
func (s *postgresSession) bind(ctx context.Context, statement string, args []any) (values [][]byte, types []uint32, err error) {
	values, types = postgresArgs(args)
	if len(args) == 0 {
		return values, types, nil
	}
	for {
		if err := s.conn.Exec(ctx, "SAVEPOINT types").Close(); err != nil {
			return nil, nil, postgresError(err)
		}
		described, err := s.conn.Prepare(ctx, "", statement, types)
		refusal, refused := errors.AsType[*pgconn.PgError](err)
		if err == nil {
			for i, oid := range described.ParamOIDs[:min(len(args), len(described.ParamOIDs))] {
				if _, zoned := args[i].(UTC); zoned && oid == pgtype.TimestamptzOID {
					values[i] = append(values[i], "+00"...)
				}
			}
			return values, types, nil
		} else if !refused || s.conn.Exec(ctx, "ROLLBACK TO types").Close() != nil {
			return nil, nil, postgresError(err)
		}
		n := 0
		if m := parameterNumber.FindStringSubmatch(refusal.Message); m != nil {
			n, _ = strconv.Atoi(m[1]) // a number that is too long names no parameter
		}
		switch {
		case (refusal.Code == "42P18" || refusal.Code == "42P08") && n > 0 && n <= len(types) && types[n-1] == 0:
			types[n-1] = pgtype.TextOID
		case refusal.Code == "42803" || refusal.Code == "42P10":
			return nil, nil, marked{postgresError(err), errUngrouped}
		default:
			return nil, nil, postgresError(err)
		}
	}
}

// postgresArgs gives each argument the type that its literal would have, so that text can stand for a date.
func postgresArgs(args []any) (values [][]byte, types []uint32) {
	values = make([][]byte, len(args))
	types = make([]uint32, len(args))
	for i, arg := range args {
		switch v := arg.(type) {
		case nil:
			continue
		case bool:
			types[i] = pgtype.BoolOID
		case float64:
			types[i] = pgtype.NumericOID
		case int64:
			types[i] = pgtype.Int8OID
			if v >= math.MinInt32 && v <= math.MaxInt32 {
				types[i] = pgtype.Int4OID
			}
		}
		values[i] = fmt.Append([]byte{}, arg)
	}
	return values, types
}

func splitRecord(record []byte) (cells [][]byte) {
	for scanner := pgtype.NewCompositeTextScanner(nil, record); scanner.Next(); {
		cells = append(cells, scanner.Bytes())
	}
	return cells
}

const moneyOID = 790

var notDigits = regexp.MustCompile(`\D+`)

func postgresValue(cell []byte, oid uint32, moneyScale int) any {
	if cell == nil {
		return nil
	}
	switch oid {
	case moneyOID:
		// Its marks and its sign follow the server's locale; its digits do not.
		digits := notDigits.ReplaceAllString(string(cell), "")
		point := max(len(digits)-moneyScale, 0)
		digits = strings.TrimSuffix(digits[:point]+"."+digits[point:], ".")
		if bytes.ContainsAny(cell, "-(") {
			digits = "-" + digits
		}
		return number(digits)
	case pgtype.BoolOID:
		return string(cell) == "t"
	case pgtype.Int2OID, pgtype.Int4OID, pgtype.Int8OID, pgtype.Float4OID, pgtype.Float8OID, pgtype.NumericOID:
		return number(string(cell))
	}
	return string(cell)
}

// postgresBusy reports a failure of the moment: no free connection, a restart, a conflict with replication.
func postgresBusy(e *pgconn.PgError) bool {
	return e.Code == "53300" || e.Code == "40001" || strings.HasPrefix(e.Code, "57P") || strings.HasPrefix(e.Code, "08") && e.Code != "08P01"
}

func postgresError(err error) error {
	if err == nil {
		return nil
	}
	if _, ok := errors.AsType[*pgproto3.ExceededMaxBodyLenErr](err); ok || errors.Is(err, errTooMuch) {
		return errLargeValue
	}
	if e, ok := errors.AsType[*pgconn.PgError](err); ok && !postgresBusy(e) {
		return apperr.Invalid("sql", "%s", strings.TrimSuffix(e.Message+". "+e.Hint, ". "))
	}
	return unreachable(err)
}

func (s *postgresSession) schema(ctx context.Context) (*Schema, error) {
	return postgresSchema.Read(func(statement string) ([][]any, bool, error) {
		rows, cut, err := readerOf(ctx, s)(statement)
		if err != nil || cut {
			return rows, cut, err
		}
		// The next statement's cursor has the same name.
		return rows, false, postgresError(s.conn.Exec(ctx, "CLOSE belfry").Close())
	})
}

// close rolls back by leaving. If ctx ended during a query, the driver has already sent a cancel request.
func (s *postgresSession) close() {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	_ = s.conn.Close(ctx)
}
