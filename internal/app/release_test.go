package app_test

import (
	"bytes"
	"compress/gzip"
	"database/sql"
	"encoding/json"
	"errors"
	"flag"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"belfry/ent/migrate"
	"belfry/internal/app/apptest"
	"belfry/internal/db"
	"belfry/internal/db/dbtest"
)

var record = flag.String("record", "", "store an installation for each database in testdata/releases, under this name")

// storedRelease is what an installation held when it was recorded.
type storedRelease struct {
	Token, PendingRun, SecretSchedule string
	Query                             string
	Answer                            json.RawMessage
	Rows                              map[string]int
	// QuietWatches have nothing new to tell.
	QuietWatches []string
	// Files are the paths of report files, each with a word that the file holds.
	Files map[string]string
}

// upgrades holds, by release, what the migrations since are meant to change. CHANGELOG.md names each.
var upgrades = map[string]func(*storedRelease){"0.1": func(r *storedRelease) {
	r.Rows["alerts"]++ // its model has no prices
	report := gjson.GetBytes(r.Answer, `schedules.nodes.#(name=="Report").policy.overlap`)
	r.Answer = slices.Concat(r.Answer[:report.Index], []byte(`"QUEUE"`), r.Answer[report.Index+len(report.Raw):])
}}

// idle keeps a server from changing what it holds.
const idle = "BELFRY_SCHEDULER_ENABLED=false"

func countRows(t *testing.T, d *db.DB, table string) (n int) {
	require.NoError(t, d.QueryRow(t.Context(), `SELECT count(*) FROM "`+table+`"`).Scan(&n))
	return n
}

func TestReleasedInstallationsOpenWhole(t *testing.T) {
	t.Parallel()
	files, err := filepath.Glob("testdata/releases/*/*.json")
	require.NoError(t, err)
	require.NotEmpty(t, files)
	for _, file := range files {
		t.Run(file, func(t *testing.T) {
			t.Parallel()
			var want storedRelease
			content, err := os.ReadFile(file)
			require.NoError(t, err)
			require.NoError(t, json.Unmarshal(content, &want))
			if upgrade := upgrades[filepath.Base(filepath.Dir(file))]; upgrade != nil {
				upgrade(&want)
			}
			at := unpackRelease(t, file)
			d := dbtest.Open(t, at)
			for table, rows := range want.Rows {
				assert.Equal(t, rows, countRows(t, d, table), table)
			}
			s := apptest.Start(t, at, idle)
			s.Token = want.Token
			assert.JSONEq(t, string(want.Answer), s.Do(want.Query).Raw)

			s = s.Restart("BELFRY_SCHEDULER_ENABLED=true", "BELFRY_SCHEDULER_RETENTION=876000h", "BELFRY_SCHEDULER_FAILED_RETENTION=876000h")
			assert.Contains(t, s.AwaitRun(want.PendingRun, "COMPLETED").Get("result").Str, "3.75")
			stored := s.DB.Read.Schedule.GetX(s.System(), want.SecretSchedule)
			secret, err := s.Box.Open(stored.TargetSealed)
			require.NoError(t, err)
			assert.Contains(t, string(secret), "hush")
			for _, watch := range want.QuietWatches {
				assert.Empty(t, news(s.Client, watch))
			}
			for path, word := range want.Files {
				assert.Contains(t, textOfFile(t, s.Client, path), word, path)
			}
		})
	}
}

func textOfFile(t *testing.T, c *apptest.Client, path string) string {
	response, content := c.Request(http.MethodGet, path, nil)
	require.Equal(t, http.StatusOK, response.StatusCode, path)
	switch filepath.Ext(path) {
	case ".pdf":
		return textOfPDF(t, string(content))
	case ".xlsx":
		return sheetOf(t, string(content))
	}
	return string(content)
}

func unpackRelease(t *testing.T, file string) db.Location {
	packed, err := os.ReadFile(file[:len(file)-len("json")] + "gz")
	require.NoError(t, err)
	reader, err := gzip.NewReader(bytes.NewReader(packed))
	require.NoError(t, err)
	content, err := io.ReadAll(reader)
	require.NoError(t, err)
	if filepath.Base(file) == "sqlite.json" {
		at := db.Location{Dir: t.TempDir()}
		require.NoError(t, os.WriteFile(filepath.Join(at.Dir, db.FileName), content, 0o600))
		return at
	}
	at := dbtest.EmptyPostgres(t)
	pool, err := sql.Open("pgx", at.URL)
	require.NoError(t, err)
	defer func() { _ = pool.Close() }()
	_, err = pool.ExecContext(t.Context(), string(content))
	require.NoError(t, err)
	return at
}

func TestANewerDatabaseIsRefused(t *testing.T) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, d *db.DB) {
		execSQL(t, d, "INSERT INTO goose_db_version (version_id, is_applied) VALUES (99999, true)")
		_, err := db.Open(t.Context(), d.Location)
		assert.ErrorContains(t, err, "newer than this Belfry")
	})
}

func TestTheRecordedInstallationHasEveryKindOfRow(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		s, stored := fillInstallation(t, s)
		stored.Answer, stored.Rows = json.RawMessage(s.Do(stored.Query).Raw), map[string]int{}
		response, _ := s.Request(http.MethodGet, "/readyz", nil)
		require.Equal(t, http.StatusOK, response.StatusCode)
		s.Stop()
		d := dbtest.Open(t, s.DB.Location)
		tables := []string{"files", "file_parts", "passages", "river_job"}
		for _, table := range migrate.Tables {
			tables = append(tables, table.Name)
		}
		for _, table := range tables {
			stored.Rows[table] = countRows(t, d, table)
			assert.Positive(t, stored.Rows[table], table)
		}
		if *record != "" && !t.Failed() {
			writeRelease(t, d, stored)
		}
	})
}

func writeRelease(t *testing.T, d *db.DB, stored storedRelease) {
	name, dump := "sqlite", filepath.Join(t.TempDir(), "dump")
	if d.Postgres() {
		name = "postgres"
		out, err := exec.Command("pg_dump", "--inserts", "--no-owner", "--no-privileges", "--file", dump, d.Location.URL).CombinedOutput()
		require.NoError(t, err, string(out))
	} else {
		_, err := d.Writer().ExecContext(t.Context(), "VACUUM INTO ?", dump)
		require.NoError(t, err)
	}
	content, err := os.ReadFile(dump)
	require.NoError(t, err)
	if d.Postgres() {
		content = regexp.MustCompile(`(?m)^(\\(un)?restrict |-- Dumped ).*\n`).ReplaceAll(content, nil) // these are for psql
	}
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	_, err = writer.Write(content)
	require.NoError(t, errors.Join(err, writer.Close()))
	described, err := json.MarshalIndent(stored, "", " ")
	base := filepath.Join("testdata/releases", *record, name)
	require.NoError(t, errors.Join(err, os.MkdirAll(filepath.Dir(base), 0o755), os.WriteFile(base+".gz", packed.Bytes(), 0o644), os.WriteFile(base+".json", described, 0o644)))
}
