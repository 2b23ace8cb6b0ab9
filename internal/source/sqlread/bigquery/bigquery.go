// Package bigquery reads BigQuery through its REST API. Its maker's client would add 168 packages to the build.
// https://cloud.google.com/bigquery/docs/reference/rest
package bigquery

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/tidwall/gjson"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/jwt"

	"belfry/internal/apperr"
	"belfry/internal/i18n"
	"belfry/internal/plainjson"
	"belfry/internal/source/sqlread/warehouse"
	"belfry/internal/tmpl"
)

// Kind is BigQuery.
var Kind = warehouse.Kind{
	Title: "BigQuery", Schemes: []string{"bigquery"}, Parse: parse,
	Dialect: warehouse.Dialect{
		DoubleQuotesAreText: true,
		Placeholder:         placeholder,
		Days:                map[string]string{"CURRENT_DATE": "CAST({{date}} AS DATE)"},
		Times:               map[string]string{"CURRENT_TIMESTAMP": "CAST(? AS TIMESTAMP)", "CURRENT_DATETIME": "CAST(? AS DATETIME)"},
		NextMonth:           "DATE_ADD(CAST(%s AS DATE), INTERVAL 1 MONTH)", EndOfMonth: "LAST_DAY(CAST(%s AS DATE))",
		Advice: "Count days as DATE_SUB(CAST({{date}} AS DATE), INTERVAL 1 DAY), and take a time's date as DATE(at, 'Zone/Name'). " +
			"Each query is billed by the bytes that it reads: name only the columns that you need, and filter by the column that partitions a table.",
	},
}

const (
	defaultEndpoint = "https://bigquery.googleapis.com"
	scope           = "https://www.googleapis.com/auth/bigquery"
	// defaultMaxBytes costs about six cents.
	defaultMaxBytes = 10 << 30
	signInTimeout   = 15 * time.Second
)

var (
	options        = []string{"credentials_base64", "endpoint", "location", "maximum_bytes_billed"}
	googleTokenURL = []string{"https://oauth2.googleapis.com/token", "https://accounts.google.com/o/oauth2/token"}
	plainName      = regexp.MustCompile(`^\w[\w.:-]*$`)
)

type source struct {
	endpoint, project, dataset, location, maxBytes string
	key                                            *jwt.Config
}

func parse(address *url.URL, isAdmin bool) (warehouse.Source, error) {
	given := address.Query()
	for name := range given {
		if !slices.Contains(options, name) {
			return nil, i18n.Errorf("has an option that is not supported; the options are %s", strings.Join(options, ", "))
		}
	}
	s := &source{
		endpoint: strings.TrimRight(cmp.Or(given.Get("endpoint"), defaultEndpoint), "/"), project: address.Host, dataset: strings.Trim(address.Path, "/"),
		location: given.Get("location"), maxBytes: cmp.Or(given.Get("maximum_bytes_billed"), strconv.Itoa(defaultMaxBytes)),
	}
	limit, limitErr := strconv.ParseInt(s.maxBytes, 10, 64)
	s.key = keyIn(given.Get("credentials_base64"))
	switch {
	case !plainName.MatchString(s.project) || !plainName.MatchString(s.dataset) || address.User != nil:
		return nil, i18n.Errorf("must be bigquery://PROJECT/DATASET?credentials_base64=KEY")
	case limitErr != nil || limit < 1:
		return nil, i18n.Errorf("has a value of %s that cannot be used", "maximum_bytes_billed")
	case s.key == nil:
		return nil, i18n.Errorf("has no service account's key; credentials_base64 is the whole JSON file, in base64")
	case given.Has("endpoint") && !isAdmin:
		return nil, i18n.Errorf("has the option %s, which only an admin may use", "endpoint")
	case !slices.Contains(googleTokenURL, s.key.TokenURL) && !isAdmin:
		return nil, i18n.Errorf("has a key that is not signed in with at Google, which only an admin may use")
	}
	return s, nil
}

// standardBase64 takes either alphabet. A plus in an address has become a space.
var standardBase64 = strings.NewReplacer(" ", "+", "-", "+", "_", "/", "=", "", "\n", "", "\r", "")

// keyIn reads a service account's key file. It is nil for anything else.
func keyIn(encoded string) *jwt.Config {
	file, err := base64.RawStdEncoding.DecodeString(standardBase64.Replace(encoded))
	key := gjson.ParseBytes(file)
	if err != nil || key.Get("type").Str != "service_account" || !strings.Contains(key.Get("private_key").Str, "PRIVATE KEY") {
		return nil
	}
	return &jwt.Config{
		Email: key.Get("client_email").Str, PrivateKey: []byte(key.Get("private_key").Str), PrivateKeyID: key.Get("private_key_id").Str,
		TokenURL: cmp.Or(key.Get("token_uri").Str, googleTokenURL[0]), Scopes: []string{scope},
	}
}

// tokens are kept by a digest of the key, so that only someone who has the key gets one.
var tokens, _ = lru.New[[sha256.Size]byte, *oauth2.Token](256) // it fails only for a size below one

func (s *source) digest() [sha256.Size]byte {
	return sha256.Sum256(plainjson.Encode([]string{s.key.Email, s.key.TokenURL, string(s.key.PrivateKey)}))
}

func (s *source) token(ctx context.Context, call warehouse.Call) (*oauth2.Token, error) {
	if kept, _ := tokens.Get(s.digest()); kept.Valid() {
		return kept, nil
	}
	// The library does not end its request with the context, and gives a failure of the network only as text.
	signIn := &noting{next: call.Client.Transport}
	client := &http.Client{Transport: signIn, Timeout: signInTimeout, CheckRedirect: call.Client.CheckRedirect}
	token, err := s.key.TokenSource(context.WithValue(ctx, oauth2.HTTPClient, client)).Token()
	refusal, isRefused := errors.AsType[*oauth2.RetrieveError](err)
	switch {
	case err == nil:
		tokens.Add(s.digest(), token)
		return token, nil
	case signIn.failure != nil:
		return nil, warehouse.Down{Cause: signIn.failure}
	case isRefused && isPassing(refusal.Response.StatusCode):
		return nil, warehouse.Down{Cause: i18n.Errorf("%s", refusal.Response.Status)}
	case isRefused:
		words := cmp.Or(gjson.GetBytes(refusal.Body, "error_description").Str, refusal.Response.Status)
		return nil, apperr.Conflict("the database refused the connection: %s", tmpl.OneLine(words, 300))
	}
	return nil, apperr.Conflict("the database refused the connection: %s", tmpl.OneLine(err.Error(), 300))
}

// noting is a transport that keeps its error.
type noting struct {
	next    http.RoundTripper
	failure error
}

func (n *noting) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := n.next.RoundTrip(request)
	n.failure = err
	return response, err
}

func isPassing(status int) bool {
	return status >= http.StatusInternalServerError || status == http.StatusTooManyRequests
}

// ask calls the API below the project: with a body by POST, and otherwise by GET.
func (s *source) ask(ctx context.Context, call warehouse.Call, path string, query url.Values, body any) (gjson.Result, error) {
	token, err := s.token(ctx, call)
	if err != nil {
		return gjson.Result{}, err
	}
	method := http.MethodGet
	var content io.Reader
	if body != nil {
		method = http.MethodPost
		content = bytes.NewReader(plainjson.Encode(body))
	}
	address := fmt.Sprintf("%s/bigquery/v2/projects/%s/%s?%s", s.endpoint, s.project, path, query.Encode())
	request, err := http.NewRequestWithContext(ctx, method, address, content)
	if err != nil {
		return gjson.Result{}, apperr.Invalid("url", "has a value of %s that cannot be used", "endpoint")
	}
	token.SetAuthHeader(request)
	request.Header.Set("Content-Type", "application/json")
	response, err := call.Client.Do(request)
	if err != nil {
		return gjson.Result{}, warehouse.Down{Cause: err}
	}
	defer func() { _ = response.Body.Close() }()
	answer, err := io.ReadAll(io.LimitReader(response.Body, warehouse.MaxAnswer))
	if err != nil {
		return gjson.Result{}, warehouse.Down{Cause: err}
	}
	if response.StatusCode != http.StatusOK {
		return gjson.Result{}, s.refusal(response.StatusCode, gjson.GetBytes(answer, "error.errors.0"), gjson.GetBytes(answer, "error.message").Str)
	}
	if !json.Valid(answer) {
		return gjson.Result{}, warehouse.Down{Cause: io.ErrUnexpectedEOF}
	}
	return gjson.ParseBytes(answer), nil
}

var passingReasons = []string{"backendError", "internalError", "jobBackendError", "jobInternalError", "rateLimitExceeded", "jobRateLimitExceeded", "quotaExceeded"}

// refusal judges one of the API's errors by its reason. message is what is said beside it, and may be empty.
func (s *source) refusal(status int, failure gjson.Result, message string) error {
	words := tmpl.OneLine(cmp.Or(message, failure.Get("message").Str, http.StatusText(status)), 600)
	reason := failure.Get("reason").Str
	switch {
	case reason == "bytesBilledLimitExceeded":
		return s.tooManyBytes()
	case status == http.StatusUnauthorized:
		tokens.Remove(s.digest())
		return warehouse.Down{Cause: i18n.Errorf("%s", words)}
	case isPassing(status) || slices.Contains(passingReasons, reason):
		return warehouse.Down{Cause: i18n.Errorf("%s", words)}
	}
	return apperr.Invalid("sql", "%s", words)
}

func (s *source) tooManyBytes() error {
	return apperr.Limit("sql", "the query would read more than the limit of %s bytes; read fewer columns or days, "+
		"or raise maximum_bytes_billed in the database's address", s.maxBytes)
}
