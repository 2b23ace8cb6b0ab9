package notify

import (
	"context"
	"log/slog"
	"net/http"
	"strconv"
	"time"

	"belfry/ent"
	"belfry/ent/attachment"
	"belfry/ent/run"
	"belfry/internal/access"
	"belfry/internal/apperr"
	"belfry/internal/report"
)

// ImageRoute is the pattern that ServeImage answers. It ends like a file, as some services demand.
const ImageRoute = "GET /images/{id}/{expires}/{signature}/chart.png"

const (
	imageLife    = 30 * 24 * time.Hour
	imagePurpose = "image link"
)

// imageURL returns a message's link to a chart. It is signed, and so needs no sign-in, except for a private run or a preview.
func (s *Service) imageURL(ctx context.Context, r *ent.Run, attachmentID string) string {
	if r.Private || access.From(ctx) != nil {
		return s.Config.PublicURL + "/files/" + attachmentID
	}
	return s.signImage(attachmentID, time.Now().Add(imageLife))
}

func (s *Service) signImage(attachmentID string, expires time.Time) string {
	signed := attachmentID + "/" + strconv.FormatInt(expires.Unix(), 10)
	return s.Config.PublicURL + "/images/" + signed + "/" + s.Box.Sign(imagePurpose, signed) + "/chart.png"
}

// ServeImage serves a chart to anyone who holds a link that has not expired, while its run's page is open.
func (s *Service) ServeImage(w http.ResponseWriter, r *http.Request) {
	id := r.PathValue("id")
	expires := r.PathValue("expires")
	if !s.Box.Verify(imagePurpose, id+"/"+expires, r.PathValue("signature")) {
		http.NotFound(w, r)
		return
	}
	if at, err := strconv.ParseInt(expires, 10, 64); err != nil || time.Now().Unix() > at {
		http.Error(w, "This link has expired.", http.StatusGone)
		return
	}
	ctx := access.System(r.Context())
	chart, err := s.DB.Read.Attachment.Query().Where(attachment.ID(id), attachment.KindEQ(attachment.KindCHART)).
		WithRun(func(q *ent.RunQuery) { q.Select(run.FieldPrivate) }).Only(ctx)
	if err == nil {
		err = report.CheckLinks(ctx, s.DB.Read, chart.Edges.Run)
	}
	switch {
	case ent.IsNotFound(err) || apperr.As(err) != nil:
		http.NotFound(w, r)
	case err != nil:
		slog.ErrorContext(r.Context(), "reading a chart failed", "attachment", id, "error", err)
		http.Error(w, "internal error", http.StatusInternalServerError)
	default:
		w.Header().Set("Content-Type", "image/png")
		w.Header().Set("Cache-Control", "no-store")
		w.Header().Set("Cross-Origin-Resource-Policy", "cross-origin")
		_, _ = w.Write(chart.Content)
	}
}
