// Package linked reads the source of a linked table: an address, or the file that a schedule's script writes.
//
// source.go says what a source may be, fetch.go gets its file, and read.go makes one table of that.
// Package datasource stores the table, and decides when it is read anew.
package linked

import (
	"context"
	"net/http"
	"strings"

	"belfry/ent"
	"belfry/internal/apperr"
	"belfry/internal/httpcall"
	"belfry/internal/i18n"
	"belfry/internal/netguard"
	"belfry/internal/secret"
	"belfry/internal/target/uses"
	"belfry/internal/tmpl"
	"belfry/internal/variable"
)

const maxFileName = 500

// Source is where a table comes from. It has a URL or a ScheduleID, and is stored as JSON.
type Source struct {
	URL        string            `json:"url,omitempty"`
	Headers    []httpcall.Header `json:"headers,omitempty"`
	ScheduleID string            `json:"scheduleId,omitempty"`
	File       string            `json:"file,omitempty"`

	// Secrets are the values of the secret headers.
	Secrets secret.Set `json:"-"`
	// Trusted says that an admin gave the address, so it may be a private one.
	Trusted bool `json:"-"`
}

func (s *Source) request() *httpcall.Request {
	return &httpcall.Request{Method: http.MethodGet, URL: s.URL, Headers: s.Headers}
}

// Uses lists what the owner of the table's database needs in order to read the source.
func (s *Source) Uses() []uses.Use {
	if s.ScheduleID != "" {
		return []uses.Use{uses.Shared{ID: s.ScheduleID, Missing: i18n.Say(scheduleGone)}}
	}
	return s.request().Uses()
}

// Accept checks a source that is being saved, with the rights of the database's owner. It moves the values of the secret headers
// to Secrets, where a header that was left empty keeps its value.
func (f *Fetcher) Accept(ctx context.Context, s *Source) error {
	s.URL = strings.TrimSpace(s.URL)
	switch {
	case (s.URL == "") == (s.ScheduleID == ""):
		return apperr.Invalid("url", "give either an address or a schedule")
	case s.ScheduleID != "":
		return f.acceptFile(ctx, s)
	case s.File != "":
		return apperr.Invalid("file", "is only for a schedule's file")
	}
	if err := netguard.CheckTemplate("url", s.URL); err != nil {
		return err
	}
	request := s.request()
	request.KeepSecrets("", s.Secrets)
	if err := request.Check(httpcall.ListedHeader); err != nil {
		return err
	}
	if err := request.CheckSaving(httpcall.ListedHeader); err != nil {
		return err
	}
	if err := f.Calls.CheckAddress(request, s.Trusted); err != nil {
		return err
	}
	if err := f.checkVariables(ctx, request); err != nil {
		return err
	}
	s.Secrets = secret.Set{}
	return request.TakeSecrets("", s.Secrets)
}

func (f *Fetcher) acceptFile(ctx context.Context, s *Source) error {
	if len(s.Headers) > 0 {
		return apperr.Invalid("headers", "are only for an address")
	}
	if s.File == "" {
		return apperr.Invalid("file", "must name the file that the script writes")
	}
	if err := apperr.Text("file", s.File, maxFileName); err != nil {
		return err
	}
	s.Secrets = nil
	_, err := f.schedule(ctx, s.ScheduleID)
	if ent.IsNotFound(err) {
		return apperr.Invalid("scheduleId", "is not a schedule that the database's owner may read")
	}
	return err
}

// checkVariables lets a request name secrets, and nothing else. One copy serves all runs, so it cannot depend on a run's values,
// and whoever may edit a plain variable must not be able to choose what the owner's secret fetches.
func (f *Fetcher) checkVariables(ctx context.Context, request *httpcall.Request) error {
	mentions := variable.MentionsIn("url", request.URL)
	for i, header := range request.Headers {
		value := header.Value
		if header.Secret {
			value = httpcall.AsTemplate(value)
		}
		mentions = append(mentions, variable.MentionsIn(httpcall.ListedHeader(i, "value"), value)...)
	}
	for _, mention := range mentions {
		if !strings.HasPrefix(mention.Path, "secrets.") {
			return apperr.Invalid(mention.Field, "a linked table can name secrets, but not {{%s}}", mention.Path)
		}
	}
	if err := tmpl.Check("url", request.URL, "secrets"); err != nil {
		return err
	}
	// With no owner named, each secret must exist already. A later owner of the database could otherwise lend theirs unawares.
	return variable.MayName(ctx, f.DB.Read, "", mentions, nil)
}
