package clickhouse_test

import (
	"bufio"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"belfry/internal/apperr"
	"belfry/internal/source/sqlread"
)

// python has the engine once .ci/run has installed it.
const python = "../../../../.cache/clickhouse/bin/python"

func startEngine(t *testing.T) (host string) {
	if _, err := os.Stat(python); err != nil && os.Getenv("CI") == "" {
		t.Skip("ClickHouse's engine is not installed; .ci/run installs it")
	}
	server := exec.Command(python, "testdata/server.py", t.TempDir())
	server.Stderr = os.Stderr
	input, err := server.StdinPipe()
	require.NoError(t, err)
	output, err := server.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, server.Start())
	t.Cleanup(func() {
		_ = input.Close()
		_ = server.Wait()
	})
	port, err := bufio.NewReader(output).ReadString('\n')
	require.NoError(t, err)
	host = "127.0.0.1:" + strings.TrimSpace(port)
	for _, statement := range []string{
		"CREATE DATABASE shop",
		"CREATE TABLE shop.sales (id UInt64, day Date, at DateTime, region LowCardinality(String), net Decimal(18, 2) COMMENT 'official', tags Array(String)) " +
			"ENGINE = MergeTree ORDER BY id COMMENT 'One each'",
		`INSERT INTO shop.sales VALUES (9007199254740993, '2027-03-01', toDateTime('2027-03-01 15:30:00', 'UTC'), 'Hawke''s\tBay\\', 1200.50, ['a']), (2, '2027-03-02', 0, '서울', 0.1, [])`,
	} {
		response, err := http.Post("http://admin:s3cret-word@"+host, "", strings.NewReader(statement))
		require.NoError(t, err)
		said, _ := io.ReadAll(response.Body)
		require.Equal(t, http.StatusOK, response.StatusCode, string(said))
	}
	return host
}

func open(t *testing.T, account, host string, reach sqlread.Reach) *sqlread.Address {
	a, err := sqlread.Parse("clickhouse://"+account+"@"+host+"/shop?secure=false", reach)
	require.NoError(t, err)
	return a
}

func TestTheRealEngine(t *testing.T) {
	host := startEngine(t)
	for _, user := range []string{"admin", "reader"} {
		a := open(t, user+":s3cret-word", host, sqlread.Server)
		result, err := a.Query(t.Context(), sqlread.Query{
			SQL:    "SELECT id, day, at, net, tags, :none IS NULL AS none FROM sales WHERE region = :region AND day >= DATE :day AND at = :at AND net > :least AND id > :n -- :n",
			Params: map[string]any{"region": "Hawke's\tBay\\", "day": "2027-03-01", "at": sqlread.UTC("2027-03-01 15:30:00"), "least": 1200.25, "n": int64(2), "none": nil},
		})
		require.NoError(t, err, user)
		assert.Equal(t, [][]any{{int64(9007199254740993), "2027-03-01", "2027-03-02 00:30:00+09:00", 1200.5, `["a"]`, int64(1)}}, result.Rows)

		result, err = a.Query(t.Context(), sqlread.Query{SQL: "SELECT number FROM numbers(100)", MaxRows: 3})
		require.NoError(t, err)
		assert.True(t, result.Truncated)
		assert.Len(t, result.Rows, 3)

		for _, statement := range []string{
			"DROP TABLE sales", "SELECT 1; DROP TABLE sales", "WITH 1 AS x INSERT INTO sales (id) SELECT x", "SELECT 1 SETTINGS readonly = 0",
			"SELECT * FROM file('none.csv', 'CSV', 'a String')", "SELECT 1 FORMAT CSV", "SELECT nett FROM sales",
		} {
			_, err := a.Query(t.Context(), sqlread.Query{SQL: statement})
			assert.True(t, apperr.Is(err, apperr.CodeInvalid), "%s: %v", statement, err)
		}

		_, err = a.Query(t.Context(), sqlread.Query{SQL: "SELECT throwIf(id > 0) FROM sales WHERE day > :day", Params: map[string]any{"day": "2020-01-01"}, OnlyPrepare: true})
		assert.NoError(t, err)
		_, err = a.Query(t.Context(), sqlread.Query{SQL: "SELECT nett FROM sales", OnlyPrepare: true})
		assert.ErrorContains(t, err, "nett")

		schema, err := a.Schema(t.Context())
		require.NoError(t, err)
		assert.Equal(t, "Asia/Seoul", schema.Zone)
		require.Len(t, schema.Tables, 1)
		assert.Equal(t, []any{"sales", "One each", int64(2), "official"}, []any{schema.Tables[0].Name, schema.Tables[0].Comment, schema.Tables[0].Rows, schema.Tables[0].Columns[4].Comment})
	}

	_, err := open(t, "admin:s3cret-word", host, sqlread.Server).Query(t.Context(), sqlread.Query{SQL: "SELECT sleep(2)", Timeout: 500 * time.Millisecond})
	assert.True(t, apperr.Is(err, apperr.CodeLimit), err)
	assert.ErrorContains(t, open(t, "admin:wrong", host, sqlread.Server).Check(t.Context()), "refused the connection: admin: Authentication failed")
	assert.ErrorIs(t, open(t, "admin:s3cret-word", host, sqlread.Public).Check(t.Context()), sqlread.ErrRefused)
}

func TestAnAnswerThatBreaksOffIsNoResult(t *testing.T) {
	const start = `{"meta":[{"name":"n","type":"UInt64"}],"data":[["1"]`
	for rest, want := range map[string]string{
		`],"rows":1,"exception":"Code: 241. DB::Exception: Memory limit exceeded. (version 25.1)"}`: "Memory limit exceeded",
		",\nCode: 395. DB::Exception: Value passed to 'throwIf'. (version 24.3)\n":                  "throwIf",
		"":   "cannot be reached",
		"]}": "not in the form",
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Query().Has("readonly") {
				_, _ = io.WriteString(w, start+rest)
			} else {
				_, _ = io.WriteString(w, `{"meta":[{"name":"value","type":"String"}],"data":[["0"]],"rows":1}`)
			}
		}))
		_, err := open(t, "a:password", strings.TrimPrefix(server.URL, "http://"), sqlread.Server).Query(t.Context(), sqlread.Query{SQL: "SELECT n FROM t"})
		assert.ErrorContains(t, err, want)
		server.Close()
	}
}

func TestAddresses(t *testing.T) {
	for address, want := range map[string]string{
		"clickhouse://u:p@host:9440/db": "native protocol", "clickhouse://u:p@host/db?readonly=0": "not supported", "clickhouse:///db": "no host",
	} {
		_, err := sqlread.Parse(address, sqlread.Public)
		assert.ErrorContains(t, err, want)
	}
}
