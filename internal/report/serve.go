package report

import (
	"cmp"
	"context"
	"io"
	"net/http"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/samber/lo"

	"belfry/ent"
	entattachment "belfry/ent/attachment"
	entrun "belfry/ent/run"
	"belfry/internal/access"
	"belfry/internal/api"
	"belfry/internal/apperr"
	"belfry/internal/db"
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

// Path is where a message finds a file. That of a private run asks for a sign-in, and so does one that a viewer sees in a preview.
func Path(ctx context.Context, box *secret.Box, r *ent.Run, f File) string {
	if r.Private || access.From(ctx) != nil {
		return "/reports/" + r.ID + "/" + f.Key
	}
	expires := strconv.FormatInt(time.Now().Add(linkLife).Unix(), 10)
	return "/reports/" + r.ID + "/" + expires + "/" + box.Sign(linkPurpose, r.ID+"/"+expires+"/"+f.Key) + "/" + f.Key
}

// keepsRows reports whether a schedule's rows are kept from the viewer: those of a flow's steps are for who may edit both.
func (s *Service) keepsRows(ctx context.Context, of *ent.Schedule) bool {
	if id.Prefix(of.TargetID) != "flw" || access.From(ctx) == nil {
		return false
	}
	_, scheduleErr := s.DB.Read.Schedule.Get(access.Writable(ctx), of.ID)
	_, flowErr := s.DB.Read.Flow.Get(access.Writable(ctx), of.TargetID)
	return cmp.Or(scheduleErr, flowErr) != nil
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
		if f.Evidence = nil; f.Source != nil {
			f.Source = cmp.Or(f.StepKey, new("…"))
		}
	}
	return figures, nil
}

// load reads a report with the rights of ctx.
func (s *Service) load(ctx context.Context, r *ent.Run) (*Report, error) {
	schedule, err := access.ForRead(ctx, "file", s.DB.Read.Schedule.Get, r.ScheduleID)
	if err != nil {
		return nil, err
	}
	attachments, err := Listing(s.DB.Read, r.ID).All(ctx)
	if s.keepsRows(ctx, schedule) {
		attachments = lo.Reject(attachments, func(a *ent.Attachment, _ int) bool { return a.Kind == entattachment.KindROWS })
	}
	return &Report{schedule, r, attachments}, err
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

// Serve sends a file.
func (s *Service) Serve(w http.ResponseWriter, req *http.Request) {
	ctx, runID, key, expires := req.Context(), req.PathValue("run"), req.PathValue("file"), req.PathValue("expires")
	if expires != "" {
		if at, _ := strconv.ParseInt(expires, 10, 64); !s.Box.Verify(linkPurpose, runID+"/"+expires+"/"+key, req.PathValue("signature")) || time.Now().Unix() > at {
			http.Error(w, "This link has expired.", http.StatusGone)
			return
		}
		ctx = access.System(ctx)
	}
	r, err := access.ForRead(ctx, "file", s.DB.Read.Run.Get, runID)
	// Another's private run comes with no result.
	if err != nil || r.Result == nil || r.Private && expires != "" {
		web.Error(w, cmp.Or(err, apperr.NotFound("file")))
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
