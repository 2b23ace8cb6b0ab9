package report

import (
	"cmp"
	"context"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/samber/lo"

	"belfry/ent"
	entattachment "belfry/ent/attachment"
	"belfry/ent/dashboardlink"
	entrun "belfry/ent/run"
	"belfry/internal/access"
	"belfry/internal/api"
	"belfry/internal/apperr"
	"belfry/internal/db"
	"belfry/internal/document"
	"belfry/internal/figure"
	"belfry/internal/id"
	"belfry/internal/run"
	"belfry/internal/secret"
	"belfry/internal/target"
	"belfry/internal/web"
)

// The patterns that Serve answers: for a signed-in reader, and for whoever holds a message's link.
const (
	Route       = "GET /reports/{run}/{file}"
	SignedRoute = "GET /reports/{run}/{expires}/{signature}/{file}"
)

const (
	linkLife    = 30 * 24 * time.Hour
	linkPurpose = "report link"
)

// Service serves the files of runs.
type Service struct {
	DB  *db.DB
	Box *secret.Box

	// spooled counts the bytes of the files that are being downloaded.
	spooled atomic.Int64
}

// Path returns a message's link to a file. It is signed, and so needs no sign-in, except for a private run or a preview.
func Path(ctx context.Context, box *secret.Box, r *ent.Run, f File) string {
	if needsSignIn(ctx, r) {
		return "/reports/" + r.ID + "/" + f.Key
	}
	expires := strconv.FormatInt(time.Now().Add(linkLife).Unix(), 10)
	return "/reports/" + r.ID + "/" + expires + "/" + box.Sign(linkPurpose, r.ID+"/"+expires+"/"+f.Key) + "/" + f.Key
}

// StoredPath is Path for a file that is stored with the run: an export, or a script's file.
func StoredPath(ctx context.Context, box *secret.Box, r *ent.Run, attachmentID string) string {
	if needsSignIn(ctx, r) {
		return "/files/" + attachmentID
	}
	return Path(ctx, box, r, File{Key: attachmentID})
}

func needsSignIn(ctx context.Context, r *ent.Run) bool { return r.Private || access.From(ctx) != nil }

// keepsRows reports whether a schedule's rows are hidden from the viewer. The rows of a flow's steps are only for
// those who may edit both the schedule and the flow.
func (s *Service) keepsRows(ctx context.Context, of *ent.Schedule) bool {
	if id.Prefix(of.TargetID) != "flw" || access.From(ctx) == nil {
		return false
	}
	if _, err := s.DB.Read.Schedule.Get(access.Writable(ctx), of.ID); err != nil {
		return true
	}
	_, err := s.DB.Read.Flow.Get(access.Writable(ctx), of.TargetID)
	return err != nil
}

// Figures returns a run's figures, with their sources as far as the viewer may read the rows.
func (s *Service) Figures(ctx context.Context, r *ent.Run) ([]*figure.Figure, error) {
	figures, err := run.Figures(r)
	if len(figures) == 0 {
		return nil, err
	}
	of, err := access.ForRead(ctx, "schedule", s.DB.Read.Schedule.Get, r.ScheduleID)
	if err != nil || !s.keepsRows(ctx, of) {
		return figures, err
	}
	for _, f := range figures {
		f.Evidence = nil
		f.Note = nil
		if !strings.Contains(api.Or(r.Result, ""), f.Lead+f.Text) {
			f.Lead = ""
		}
		if f.Source != nil {
			f.Source = cmp.Or(f.StepKey, new("…"))
		}
	}
	return figures, nil
}

// load reads a report with the rights of ctx.
func (s *Service) load(ctx context.Context, r *ent.Run) (*Report, error) {
	report, err := Read(ctx, s.DB.Read, r)
	if err != nil {
		return nil, err
	}
	if s.keepsRows(ctx, report.Schedule) {
		report.Attachments = lo.Reject(report.Attachments, func(a *ent.Attachment, _ int) bool { return a.Kind == entattachment.KindROWS })
	}
	return report, nil
}

// Find reads a run's report as the viewer. It is nil if the run has no result, or none that they may read.
func (s *Service) Find(ctx context.Context, runID string) (*Report, error) {
	r, err := access.ForRead(ctx, "run", s.DB.Read.Run.Get, runID)
	if err != nil || r.Status != entrun.StatusCOMPLETED || r.Result == nil {
		return nil, err
	}
	return s.load(ctx, r)
}

// Document is what the app shows of a run's report, or nil.
func (s *Service) Document(ctx context.Context, runID string) (*document.Document, error) {
	report, err := s.Find(ctx, runID)
	if report == nil {
		return nil, lo.Ternary(apperr.As(err) == nil, err, nil)
	}
	return report.Unmarked(), nil
}

// Offered lists the files of a run that the viewer has read.
func (s *Service) Offered(ctx context.Context, r *ent.Run) ([]*api.ReportFile, error) {
	if r.Status != entrun.StatusCOMPLETED || r.ReasonCode == target.Quiet || target.MetaOf(r).Parts > 0 && r.Origin != entrun.OriginTEST {
		return nil, nil
	}
	if open, err := s.DB.Read.Run.Query().Where(entrun.ID(r.ID)).Select(entrun.FieldPrompt).Strings(ctx); len(open) == 0 {
		return nil, err
	}
	report, err := s.load(ctx, r)
	if err != nil {
		return nil, lo.Ternary(apperr.As(err) == nil, err, nil)
	}
	return lo.Map(report.Files(api.AllAttachFormat...), func(f File, _ int) *api.ReportFile {
		return &api.ReportFile{Name: f.Name, Format: f.Format, URL: Path(ctx, s.Box, r, f)}
	}), nil
}

// validLink reports whether Path signed a link, and it has not expired.
func (s *Service) validLink(runID, key, expires, signature string, now time.Time) bool {
	until, err := strconv.ParseInt(expires, 10, 64)
	return err == nil && now.Unix() <= until && s.Box.Verify(linkPurpose, runID+"/"+expires+"/"+key, signature)
}

// CheckLinks refuses a link that needs no sign-in, if its run has become private, or if the link to its page was revoked or has expired.
func CheckLinks(ctx context.Context, c *ent.Client, r *ent.Run) error {
	closed := dashboardlink.Or(dashboardlink.RevokedAtNotNil(), dashboardlink.ExpiresAtLT(time.Now()))
	isClosed, err := c.DashboardLink.Query().Where(dashboardlink.RunID(r.ID), closed).Exist(access.System(ctx))
	if err == nil && (isClosed || r.Private) {
		return apperr.NotFound("file")
	}
	return err
}

// Serve sends a file.
func (s *Service) Serve(w http.ResponseWriter, req *http.Request) {
	ctx := req.Context()
	runID := req.PathValue("run")
	key := req.PathValue("file")
	expires := req.PathValue("expires")
	if expires != "" {
		if !s.validLink(runID, key, expires, req.PathValue("signature"), time.Now()) {
			http.Error(w, "This link has expired.", http.StatusGone)
			return
		}
		ctx = access.System(ctx)
	}
	r, err := access.ForRead(ctx, "file", s.DB.Read.Run.Get, runID)
	if err != nil {
		web.Error(w, err)
		return
	}
	if expires != "" {
		if err := CheckLinks(ctx, s.DB.Read, r); err != nil {
			web.Error(w, err)
			return
		}
	}
	storedFile, err := db.OrNil(s.DB.Read.Attachment.Query().
		Where(entattachment.ID(db.Clean(key)), entattachment.RunID(r.ID), entattachment.KindIn(entattachment.KindFILE, entattachment.KindEXPORT)).Only(ctx))
	if err != nil {
		web.Error(w, err)
		return
	}
	if storedFile != nil {
		web.File(w, storedFile.Name, storedFile.MediaType, storedFile.Content)
		return
	}
	// Another person's private run is read with no result.
	if r.Result == nil {
		web.Error(w, apperr.NotFound("file"))
		return
	}
	report, err := s.load(ctx, r)
	if err != nil {
		web.Error(w, err)
		return
	}
	file, ok := lo.Find(report.Files(api.AllAttachFormat...), func(f File) bool { return f.Key == key })
	if !ok {
		web.Error(w, apperr.NotFound("file"))
		return
	}
	spooled, err := s.spool(ctx, report, file)
	if err != nil {
		web.Error(w, err)
		return
	}
	defer spooled.discard()
	web.FileHeaders(w, file.Name, file.MediaType)
	w.Header().Set("Content-Length", strconv.FormatInt(spooled.size, 10))
	_, _ = io.Copy(w, spooled.file) // the reader has gone
}
