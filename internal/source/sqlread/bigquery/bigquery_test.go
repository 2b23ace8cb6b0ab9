package bigquery_test

import (
	"crypto"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"belfry/internal/apperr"
	"belfry/internal/source/sqlread"
)

// queryConfig has the members of the API's JobConfigurationQuery and QueryRequest that Belfry may send, with their types.
type queryConfig struct {
	Query              string
	UseLegacySQL       *bool `json:"useLegacySql"`
	DefaultDataset     struct{ ProjectID, DatasetID string }
	ParameterMode      string
	MaximumBytesBilled int64 `json:",string"`
	QueryParameters    []struct {
		Name           string
		ParameterType  struct{ Type string }
		ParameterValue struct{ Value string }
	}
}

// standIn follows the API's reference. It runs no SQL: a word in the statement chooses the answer.
type standIn struct {
	*httptest.Server
	key                      *rsa.PrivateKey
	last                     atomic.Pointer[queryConfig]
	signIns, runs, cancelled atomic.Int32
}

func fail(w http.ResponseWriter, status int, reason, message string) {
	w.WriteHeader(status)
	_, _ = fmt.Fprintf(w, `{"error":{"code":%d,"message":%q,"errors":[{"reason":%q,"message":%[2]q}]}}`, status, message, reason)
}

func decodeStrictly(w http.ResponseWriter, r *http.Request, into any, config *queryConfig) bool {
	decoder := json.NewDecoder(r.Body)
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(into); err != nil {
		fail(w, 400, "invalid", err.Error())
		return false
	}
	if config.UseLegacySQL == nil || *config.UseLegacySQL || config.ParameterMode != "NAMED" || config.DefaultDataset.DatasetID != "shop" {
		fail(w, 400, "invalidQuery", "legacy SQL, or no dataset")
		return false
	}
	return true
}

const fields = `"schema":{"fields":[{"name":"id","type":"INTEGER"},{"name":"net","type":"NUMERIC","description":"official"},{"name":"at","type":"TIMESTAMP"},
	{"name":"paid","type":"BOOLEAN"},{"name":"items","type":"RECORD","mode":"REPEATED","fields":[{"name":"sku","type":"STRING"}]}]}`

func (s *standIn) signIn(w http.ResponseWriter, r *http.Request) {
	signed, signature := r.FormValue("assertion"), ""
	if at := strings.LastIndex(signed, "."); at >= 0 {
		signed, signature = signed[:at], signed[at+1:]
	}
	decoded, _ := base64.RawURLEncoding.DecodeString(signature)
	digest := sha256.Sum256([]byte(signed))
	if rsa.VerifyPKCS1v15(&s.key.PublicKey, crypto.SHA256, digest[:], decoded) != nil {
		http.Error(w, `{"error":"invalid_grant","error_description":"Invalid JWT Signature."}`, http.StatusBadRequest)
		return
	}
	s.signIns.Add(1)
	_, _ = io.WriteString(w, `{"access_token":"token","token_type":"Bearer","expires_in":3600}`)
}

func (s *standIn) dryRun(w http.ResponseWriter, r *http.Request) {
	var job struct {
		Configuration struct {
			DryRun bool
			Query  queryConfig
		}
	}
	if !decodeStrictly(w, r, &job, &job.Configuration.Query) {
		return
	}
	switch statement := job.Configuration.Query.Query; {
	case !job.Configuration.DryRun || strings.Contains(statement, "nett"):
		fail(w, 400, "invalidQuery", "Unrecognized name: nett at [1:8]")
	case strings.Contains(statement, "DELETE"):
		_, _ = io.WriteString(w, `{"statistics":{"query":{"statementType":"SCRIPT"}}}`)
	default:
		_, _ = io.WriteString(w, `{"statistics":{"query":{"statementType":"SELECT"}}}`)
	}
}

func (s *standIn) begin(w http.ResponseWriter, r *http.Request) {
	var request struct {
		queryConfig
		TimeoutMs, MaxResults uint32
		JobTimeoutMs          int64 `json:",string"`
		FormatOptions         struct{ UseInt64Timestamp bool }
	}
	if !decodeStrictly(w, r, &request, &request.queryConfig) {
		return
	}
	s.runs.Add(1)
	s.last.Store(&request.queryConfig)
	switch {
	case strings.Contains(request.Query, "huge") && request.MaximumBytesBilled < 1<<40:
		fail(w, 500, "bytesBilledLimitExceeded", "Query exceeded limit for bytes billed")
	case strings.Contains(request.Query, "busy"):
		fail(w, 403, "rateLimitExceeded", "Exceeded rate limits")
	default:
		_, _ = io.WriteString(w, `{"jobComplete":false,"jobReference":{"jobId":"job_1","location":"europe-west3"}}`)
	}
}

func (s *standIn) results(w http.ResponseWriter, r *http.Request) {
	switch {
	case r.FormValue("location") != "europe-west3" || r.FormValue("formatOptions.useInt64Timestamp") != "true":
		fail(w, 404, "notFound", "Not found: Job")
	case strings.Contains(s.last.Load().Query, "endless"):
		<-r.Context().Done()
	case r.FormValue("pageToken") == "":
		_, _ = io.WriteString(w, `{"jobComplete":true,"pageToken":"two",`+fields+`,"errors":[{"reason":"warning"}],
			"rows":[{"f":[{"v":"9007199254740993"},{"v":"1200.5"},{"v":"1803915000250000"},{"v":"true"},{"v":[{"v":{"f":[{"v":"007"}]}}]}]}]}`)
	default:
		_, _ = io.WriteString(w, `{"jobComplete":true,`+fields+`,"rows":[{"f":[{"v":"2"},{"v":null},{"v":null},{"v":"false"},{"v":[]}]}]}`)
	}
}

func start(t *testing.T) *standIn {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	require.NoError(t, err)
	s := &standIn{key: key}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /token", s.signIn)
	for pattern, serve := range map[string]http.HandlerFunc{
		"POST %s/jobs": s.dryRun, "POST %s/queries": s.begin, "GET %s/queries/job_1": s.results,
		"POST %s/jobs/job_1/cancel": func(http.ResponseWriter, *http.Request) { s.cancelled.Add(1) },
		"GET %s/datasets/shop/tables": func(w http.ResponseWriter, r *http.Request) {
			if r.FormValue("pageToken") == "" {
				_, _ = io.WriteString(w, `{"nextPageToken":"two","tables":[{"tableReference":{"tableId":"locked"}}]}`)
			} else {
				_, _ = io.WriteString(w, `{"tables":[{"tableReference":{"tableId":"all sales"}}]}`)
			}
		},
		"GET %s/datasets/shop/tables/{table}": func(w http.ResponseWriter, r *http.Request) {
			if r.PathValue("table") == "locked" {
				fail(w, 403, "accessDenied", "Access Denied")
				return
			}
			_, _ = io.WriteString(w, `{"type":"TABLE","numRows":"12","timePartitioning":{"field":"at"},"tableConstraints":{"primaryKey":{"columns":["id"]}},`+fields+`}`)
		},
	} {
		mux.HandleFunc(fmt.Sprintf(pattern, "/bigquery/v2/projects/acme"), func(w http.ResponseWriter, r *http.Request) {
			if r.Header.Get("Authorization") != "Bearer token" {
				fail(w, 401, "authError", "Invalid Credentials")
				return
			}
			serve(w, r)
		})
	}
	s.Server = httptest.NewServer(mux)
	t.Cleanup(s.Close)
	return s
}

func (s *standIn) address(key *rsa.PrivateKey) string {
	encoded := pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)})
	file, _ := json.Marshal(map[string]string{"type": "service_account", "client_email": "b@acme.example", "private_key": string(encoded), "token_uri": s.URL + "/token"})
	return "bigquery://acme/shop?endpoint=" + s.URL + "&credentials_base64=" + base64.StdEncoding.EncodeToString(file)
}

func (s *standIn) open(t *testing.T) *sqlread.Address {
	a, err := sqlread.Parse(s.address(s.key), sqlread.Server)
	require.NoError(t, err)
	return a
}

func TestAQueryIsBoundWaitedForAndReadPageByPage(t *testing.T) {
	s := start(t)
	a := s.open(t)
	assert.Equal(t, "bigquery://acme/shop", a.String())
	result, err := a.Query(t.Context(), sqlread.Query{
		SQL:    `SELECT * FROM t WHERE d = DATE :day AND n > :least AND s = ':day\':day' AND e = :day AND x IS :none # :least`,
		Params: map[string]any{"day": "2027-03-01", "least": 0.1, "none": nil},
	})
	require.NoError(t, err)
	assert.Equal(t, [][]any{
		{int64(9007199254740993), 1200.5, "2027-03-01 15:30:00.25+00:00", true, `[{"sku":"007"}]`}, {int64(2), nil, nil, false, "[]"},
	}, result.Rows)
	sent := s.last.Load()
	assert.Equal(t, `SELECT * FROM t WHERE d = CAST(@p1 AS DATE) AND n > @p2 AND s = ':day\':day' AND e = @p1 AND x IS NULL # :least`, sent.Query)
	encoded, _ := json.Marshal(sent.QueryParameters)
	assert.JSONEq(t, `[["p1","STRING","2027-03-01"],["p2","NUMERIC","0.1"]]`, gjson.GetBytes(encoded, "#.[Name,ParameterType.Type,ParameterValue.Value]").Raw)
	assert.Equal(t, int64(10<<30), sent.MaximumBytesBilled)

	result, err = a.Query(t.Context(), sqlread.Query{SQL: "SELECT 1", MaxRows: 1})
	require.NoError(t, err)
	assert.True(t, result.Truncated)
	assert.Equal(t, int32(1), s.signIns.Load())
}

func TestWhatAQueryMayNotDo(t *testing.T) {
	s := start(t)
	a := s.open(t)
	ask := func(statement string) error {
		_, err := a.Query(t.Context(), sqlread.Query{SQL: statement, Timeout: time.Second})
		return err
	}
	assert.ErrorContains(t, ask(`SELECT r'\'; DELETE FROM t WHERE true --'`), "read-only")
	assert.ErrorContains(t, ask("SELECT nett"), "Unrecognized name: nett")
	_, err := a.Query(t.Context(), sqlread.Query{SQL: "SELECT 1", OnlyPrepare: true})
	assert.NoError(t, err)
	assert.Zero(t, s.runs.Load())
	assert.ErrorContains(t, ask("SELECT huge"), "maximum_bytes_billed")
	assert.ErrorIs(t, ask("SELECT busy"), sqlread.ErrUnreachable)
	assert.True(t, apperr.Is(ask("SELECT endless"), apperr.CodeLimit))
	assert.Equal(t, int32(1), s.cancelled.Load())
}

func TestTheCatalogOfADataset(t *testing.T) {
	schema, err := start(t).open(t).Schema(t.Context())
	require.NoError(t, err)
	require.Len(t, schema.Tables, 1)
	sales := schema.Tables[0]
	assert.Equal(t, []any{"`all sales`", "Partitioned by at.", int64(12), true, "official", "ARRAY<STRUCT<sku STRING>>"},
		[]any{sales.Name, sales.Comment, sales.Rows, sales.Columns[0].IsKey, sales.Columns[1].Comment, sales.Columns[4].Type})
}

func TestKeys(t *testing.T) {
	s := start(t)
	require.NoError(t, s.open(t).Check(t.Context()))
	other, err := rsa.GenerateKey(rand.Reader, 2048)
	require.NoError(t, err)
	a, err := sqlread.Parse(s.address(other), sqlread.Server)
	require.NoError(t, err)
	assert.ErrorContains(t, a.Check(t.Context()), "Invalid JWT Signature", "the account's token is not given for another key")

	for address, want := range map[string]string{
		s.address(s.key): "only an admin", strings.Replace(s.address(s.key), "endpoint="+s.URL+"&", "", 1): "not signed in with at Google",
		"bigquery://acme/shop": "service account's key", "bigquery://acme": "PROJECT/DATASET",
	} {
		_, err := sqlread.Parse(address, sqlread.PrivateHosts)
		assert.ErrorContains(t, err, want)
	}
}
