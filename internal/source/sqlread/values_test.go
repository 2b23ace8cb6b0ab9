package sqlread

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func testParameters(t *testing.T, a *Address) {
	params := map[string]any{"from": "2027-03-01", "x": "b", "none": nil, "n": int64(4)}
	for sql, want := range map[string]any{
		"SELECT count(*) FROM sales WHERE day >= DATE :from":                             int64(2),
		"SELECT count(*) FROM sales WHERE day >= timestamp :from":                        int64(2),
		"SELECT concat('a', :x)":                                                         "ab",
		"SELECT count(*) FROM sales WHERE :none IS NULL OR city = :none":                 int64(3),
		"SELECT count(*) FROM sales WHERE :from IS NULL OR day < :from":                  int64(1),
		"SELECT count(*), day >= :from FROM sales GROUP BY day >= :from ORDER BY 1 DESC": int64(2),
		"SELECT count(*) AS outfile_name FROM sales":                                     int64(3),
	} {
		result, err := a.Query(t.Context(), Query{SQL: sql, Params: params})
		require.NoError(t, err, sql)
		assert.Equal(t, want, result.Rows[0][0], sql)
	}
	for _, sql := range []string{`SELECT * FROM sales WHERE "Sold At" >= '2027'`, `SELECT sum("amout") FROM sales`} {
		_, err := a.Query(t.Context(), Query{SQL: sql})
		assert.Regexp(t, "Sold At|amout", err, sql)
	}
}

func testUTC(t *testing.T, s server) {
	a, err := Parse(s.url, Server)
	require.NoError(t, err)
	switch a.Kind {
	case Postgres:
		run(t, s.admin, `ALTER DATABASE `+a.database()+` SET timezone = 'Asia/Seoul'`, "CREATE TABLE hours (zoned timestamptz, bare timestamp, written text)",
			"INSERT INTO hours VALUES ('2027-03-01 14:00:00+00', '2027-03-01 14:00:00', '2027-03-01 14:00:00'), ('2027-03-01 15:00:00+00', '2027-03-01 15:00:00', '2027-03-01 15:00:00')",
			"GRANT SELECT ON hours TO PUBLIC")
	case MySQL:
		run(t, s.admin, "SET GLOBAL time_zone = '+09:00'", "CREATE TABLE hours (zoned timestamp, bare datetime, written text)",
			"INSERT INTO hours VALUES (FROM_UNIXTIME(1803909600), '2027-03-01 14:00:00', '2027-03-01 14:00:00'), (FROM_UNIXTIME(1803913200), '2027-03-01 15:00:00', '2027-03-01 15:00:00')")
	default:
		run(t, s.admin, "CREATE TABLE hours AS SELECT column1 zoned, column1 bare, column1 written FROM (VALUES ('2027-03-01 14:00:00'), ('2027-03-01 15:00:00'))")
	}
	for _, column := range []string{"zoned", "bare", "written"} {
		result, err := a.Query(t.Context(), Query{SQL: "SELECT count(*) FROM hours WHERE " + column + " >= :from", Params: map[string]any{"from": UTC("2027-03-01 15:00:00")}})
		require.NoError(t, err)
		assert.Equal(t, int64(1), result.Rows[0][0], column)
	}
}

func TestPostgresHidesNoRowsAndReadsMoney(t *testing.T) {
	t.Parallel()
	s := startPostgres(t)
	run(t, s.admin, "ALTER TABLE sales ENABLE ROW LEVEL SECURITY", `CREATE SCHEMA "Shop"`, `CREATE TABLE "Shop".prices AS SELECT (-1234.5)::money AS price`)
	a, err := Parse(s.url+"&schema=Shop&pgbouncer=true&connection_limit=1", Server)
	require.NoError(t, err)
	_, err = a.Query(t.Context(), Query{SQL: "SELECT count(*) FROM sales"})
	assert.ErrorContains(t, err, "row-level security")
	result, err := a.Query(t.Context(), Query{SQL: "SELECT price, (DATE '2027-03-05' - INTERVAL :n DAY)::date FROM prices", Params: map[string]any{"n": int64(4)}})
	require.NoError(t, err)
	assert.Equal(t, []any{-1234.5, "2027-03-01"}, result.Rows[0])
}

func TestAddressesOfHostingServices(t *testing.T) {
	t.Parallel()
	for address, want := range map[string]string{
		"mysql://u:p@h/d?ssl-mode=REQUIRED&charset=utf8mb4":         "tls=skip-verify",
		`mysql2://u:p@h/d?ssl={"rejectUnauthorized":true}`:          "tls=true",
		"jdbc:mysql://u:p@h/d?useSSL=false&sslMode=VERIFY_IDENTITY": "tls=true",
		"postgresql+psycopg2://u:p@h/d?ssl=true&currentSchema=a":    "schema=a&sslmode=require",
		"postgres://u:p@h/d?sslmode=verify-full&pgbouncer=true":     "sslmode=verify-full",
	} {
		a, err := Parse(address, Public)
		require.NoError(t, err, address)
		assert.Equal(t, want, a.url.RawQuery)
	}
}
