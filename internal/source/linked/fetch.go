package linked

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/samber/lo"

	"belfry/ent"
	"belfry/ent/attachment"
	"belfry/ent/run"
	"belfry/ent/schedule"
	entvariable "belfry/ent/variable"
	"belfry/internal/api"
	"belfry/internal/apperr"
	"belfry/internal/db"
	"belfry/internal/httpcall"
	"belfry/internal/plainjson"
	"belfry/internal/secret"
	"belfry/internal/source/upload"
	"belfry/internal/target"
	"belfry/internal/tmpl"
	"belfry/internal/variable"
)

// Unreadable is the reason code of a run whose linked table could not be refreshed.
const Unreadable = "linked_table_unreadable"

// fetchTimeout is how long an address may take to give its whole file.
const fetchTimeout = 2 * time.Minute

const scheduleGone = "The schedule that writes the file is deleted, or not shared with the database's owner."

// Fetcher gets the files of sources, with the rights of the context's viewer.
type Fetcher struct {
	DB    *db.DB
	Calls *httpcall.Client
}

// Demand is what a table asks of its source.
type Demand struct {
	// MaxAge is how long the last file of a schedule that has stopped is still taken.
	MaxAge time.Duration
	// Private says that the table's database is private, and so may hold a private run's file.
	Private bool
}

// File is a source's content on disk.
type File struct {
	// Made is when a script's run ended. It is nil for an address.
	Made *time.Time

	path      string
	mediaType string
	// field is the input that gave the source.
	field   string
	secrets secret.Masker
}

// Fetch writes a source's file into a folder.
func (f *Fetcher) Fetch(ctx context.Context, s *Source, demand Demand, dir string) (*File, error) {
	path := filepath.Join(dir, "source")
	if s.ScheduleID != "" {
		return f.scriptFile(ctx, s, demand, path)
	}
	return f.download(ctx, s, path)
}

func (f *Fetcher) download(ctx context.Context, s *Source, path string) (*File, error) {
	limited, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	// No run has a say in the request, so it is made outside of any.
	out, err := f.Calls.Build(limited, httpcall.Call{Request: s.request(), Vars: &tmpl.Vars{}, Secrets: s.Secrets, Trusted: s.Trusted})
	if err != nil {
		return nil, err
	}
	export := sheetExport(out.URL)
	if export != nil {
		out.URL = export
	}
	file, err := os.Create(path)
	if err != nil {
		return nil, err
	}
	answer, err := f.Calls.Download(ctx, out, file, upload.MaxSize)
	if closeErr := file.Close(); err == nil {
		err = closeErr
	}
	if answer == nil {
		return nil, err
	}
	if answer.Status == http.StatusUnauthorized && f.expireTokens(ctx, out) {
		return nil, target.Transient(Unreadable, 0, "%s", err)
	}
	mediaType, _, _ := mime.ParseMediaType(answer.Header.Get("Content-Type")) // with none, the content tells
	refused := answer.Status == http.StatusUnauthorized || answer.Status == http.StatusForbidden
	switch {
	case export != nil && (refused || err == nil && mediaType != "text/csv"):
		return nil, apperr.Invalid("url", "the Sheet asks for a sign-in; share it with anyone who has the link, or add an Authorization header")
	case err != nil:
		return nil, err
	case hasNextPage(answer.Header):
		return nil, errPaged("url")
	}
	return &File{path: path, mediaType: mediaType, field: "url", secrets: answer.Secrets}, nil
}

// expireTokens has the OAuth tokens that a server refused renewed at their next use. It reports whether there were any.
func (f *Fetcher) expireTokens(ctx context.Context, out *httpcall.Outgoing) (expired bool) {
	// The refusal is the failure to tell. If this fails too, the next refusal tries again.
	sent, _ := f.DB.Read.Variable.Query().Where(entvariable.NameIn(lo.Keys(out.Named)...)).All(ctx)
	for _, row := range sent {
		if variable.Client(row) != nil && f.Calls.Variables.Expire(ctx, row.Name, out.Named[row.Name]) == nil {
			expired = true
		}
	}
	return expired
}

func errPaged(field string) error {
	return apperr.Invalid(field, "the answer is only the first of several pages; let a script collect them, and link its file")
}

var nextLink = regexp.MustCompile(`(?i)\brel="?next\b[^<]*`)

func hasNextPage(header http.Header) bool {
	next := nextLink.FindString(strings.Join(header.Values("Link"), ", "))
	// Sentry always names a next page, and says so if it is empty.
	return next != "" && !strings.Contains(next, `results="false"`)
}

func (f *Fetcher) schedule(ctx context.Context, id string) (*ent.Schedule, error) {
	return f.DB.Read.Schedule.Get(ctx, db.Clean(id))
}

// scriptFile takes the file of a schedule's latest run. It never goes back to an earlier run, whose file would be out of date.
func (f *Fetcher) scriptFile(ctx context.Context, s *Source, demand Demand, path string) (*File, error) {
	writer, err := f.schedule(ctx, s.ScheduleID)
	if ent.IsNotFound(err) {
		return nil, target.Fail(Unreadable, scheduleGone)
	}
	if err != nil {
		return nil, err
	}
	latest, err := db.OrNil(f.DB.Read.Run.Query().Where(
		run.ScheduleID(writer.ID), run.FinishedAtNotNil(), run.StatusNEQ(run.StatusSKIPPED),
		run.OriginNotIn(run.OriginTEST, run.OriginPART, run.OriginBACKFILL, run.OriginFOLLOW_UP),
		// A tick that an edit took back has not run, and may lie in the future.
		run.Or(run.StatusNEQ(run.StatusCANCELLED), run.AttemptsGT(0)),
	).Order(ent.Desc(run.FieldScheduledAt), ent.Desc(run.FieldID)).First(ctx))
	if err != nil {
		return nil, err
	}
	stopped := writer.State == schedule.StatePAUSED || writer.State == schedule.StateDEAD_LETTER
	switch {
	case latest == nil:
		return nil, target.Transient(Unreadable, 0, "The schedule that writes the file has not run yet.")
	case latest.Status != run.StatusCOMPLETED:
		return nil, target.Fail(Unreadable, "The latest run of the schedule that writes the file did not complete.")
	case stopped && time.Since(*latest.FinishedAt) > demand.MaxAge:
		return nil, target.Fail(Unreadable, "The schedule that writes the file has stopped, and its last file is too old.")
	case latest.Private && !demand.Private:
		return nil, target.Fail(Unreadable, "The file comes from a private run, so the database must be private too.")
	}
	written, err := f.DB.Read.Attachment.Query().
		Where(attachment.RunID(latest.ID), attachment.KindEQ(attachment.KindFILE), attachment.Name(s.File)).Only(ctx)
	if ent.IsNotFound(err) {
		return nil, target.Fail(Unreadable, "The latest run of the schedule has no file of that name.")
	}
	if err != nil {
		return nil, err
	}
	file := &File{Made: latest.FinishedAt, path: path, field: "file"}
	if strings.EqualFold(filepath.Ext(s.File), ".json") {
		file.mediaType = "application/json"
	}
	return file, os.WriteFile(path, written.Content, 0o600)
}

// Digest is equal for two files that the options turn into the same table.
func (f *File) Digest(options *api.LinkOptions) (string, error) {
	content, err := os.Open(f.path)
	if err != nil {
		return "", err
	}
	sum := sha256.New()
	sum.Write(plainjson.Encode(options))
	_, err = io.Copy(sum, content)
	return fmt.Sprintf("%x", sum.Sum(nil)), errors.Join(err, content.Close())
}
