// Package client calls Belfry's GraphQL API. The command line, the MCP server and manifests all go
// through it, so they have the caller's rights and no others.
package client

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"belfry/internal/apperr"
	"belfry/internal/i18n"
	"belfry/internal/netguard"
)

// API runs one GraphQL operation and decodes its data into out. A refusal is an apperr.Error.
type API interface {
	Do(ctx context.Context, query string, variables Vars, out any) error
}

// Vars are the variables of an operation.
type Vars = map[string]any

// ErrUnreachable is in the chain of an error that came from no Belfry server.
var ErrUnreachable = errors.New("cannot reach Belfry")

// HTTP is the API of a server.
type HTTP struct {
	// URL is the server's base address.
	URL   string
	Token string
}

// Do implements API.
func (h HTTP) Do(ctx context.Context, query string, variables Vars, out any) error {
	body, err := json.Marshal(map[string]any{"query": query, "variables": variables})
	if err != nil {
		return err
	}
	return h.post(ctx, "/graphql", "application/json", bytes.NewReader(body), func(res *http.Response) error { return Decode(res.Body, out) })
}

// Upload sends a file, and returns the id that a mutation takes.
func (h HTTP) Upload(ctx context.Context, name string, content io.Reader) (string, error) {
	var file struct{ ID string }
	err := h.post(ctx, "/uploads?name="+url.QueryEscape(name), "application/octet-stream", content, func(res *http.Response) error {
		if res.StatusCode != http.StatusCreated {
			return Decode(res.Body, nil) // a refusal is written like one of the API
		}
		return json.NewDecoder(res.Body).Decode(&file)
	})
	return file.ID, err
}

func (h HTTP) post(ctx context.Context, path, contentType string, body io.Reader, read func(*http.Response) error) error {
	base := strings.TrimSuffix(strings.TrimRight(h.URL, "/"), "/graphql")
	if _, err := netguard.CheckURL("BELFRY_URL", base); err != nil {
		return err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, base+path, body)
	if err != nil {
		return err
	}
	req.Header.Set("Content-Type", contentType)
	if h.Token != "" {
		req.Header.Set("Authorization", "Bearer "+h.Token)
	}
	res, err := http.DefaultClient.Do(req)
	if err != nil {
		return fmt.Errorf("%w at %s: %w", ErrUnreachable, req.URL.Host, netguard.Scrub(err))
	}
	defer func() { _ = res.Body.Close() }()
	err = read(res)
	switch {
	case !errors.Is(err, errNotGraphQL):
		return err
	case res.StatusCode == http.StatusUnauthorized:
		return apperr.Unauthenticated()
	default:
		return fmt.Errorf("%w at %s: the answer (%s) is not from its API", ErrUnreachable, req.URL.Host, res.Status)
	}
}

var errNotGraphQL = errors.New("not a GraphQL response")

// Decode reads a GraphQL response into out, which may be nil, or returns its first error.
// Numbers that land in an interface become json.Number.
func Decode(response io.Reader, out any) error {
	var body struct {
		Data   json.RawMessage
		Errors []struct {
			Message    string
			Extensions struct {
				Code  apperr.Code
				Field string
			}
		}
	}
	if err := json.NewDecoder(response).Decode(&body); err != nil || len(body.Data)+len(body.Errors) == 0 {
		return errNotGraphQL
	}
	if len(body.Errors) > 0 {
		e := body.Errors[0]
		return &apperr.Error{Code: e.Extensions.Code, Field: e.Extensions.Field, Message: i18n.Plain(strings.TrimPrefix(e.Message, e.Extensions.Field+": "))}
	}
	if out == nil {
		return nil
	}
	decoder := json.NewDecoder(bytes.NewReader(body.Data))
	decoder.UseNumber()
	return decoder.Decode(out)
}

// Get runs an operation with one root field and returns that field.
func Get[T any](ctx context.Context, api API, query string, variables Vars) (value T, err error) {
	var data map[string]T
	err = api.Do(ctx, query, variables, &data)
	for _, only := range data {
		value = only
	}
	return value, err
}

const pageSize = 200

// List reads up to limit rows of a connection, or all of them for 0. The query takes $first and $after.
// progress, if not nil, hears of the rows so far whenever another page follows.
func List[T any](ctx context.Context, api API, query string, variables Vars, limit int, progress func(rows int)) ([]T, error) {
	type page struct {
		Nodes    []T
		PageInfo struct {
			HasNextPage bool
			EndCursor   string
		}
	}
	rows := []T{}
	for {
		variables["first"] = pageSize
		if limit > 0 {
			variables["first"] = min(pageSize, limit-len(rows))
		}
		p, err := Get[page](ctx, api, query, variables)
		rows = append(rows, p.Nodes...)
		if err != nil || !p.PageInfo.HasNextPage || len(rows) == limit {
			return rows, err
		}
		variables["after"] = p.PageInfo.EndCursor
		if progress != nil {
			progress(len(rows))
		}
	}
}
