package reader

import (
	"context"
	"errors"
	"net/http"

	"belfry/ent"
	entattachment "belfry/ent/attachment"
	"belfry/internal/access"
	"belfry/internal/document"
	"belfry/internal/document/page"
	"belfry/internal/i18n"
	"belfry/internal/report"
	"belfry/internal/target"
	"belfry/internal/web"
)

// Route is the path that Serve answers, for GET and POST.
const Route = "/d/{token}"

// visit is one reader's look at a page.
type visit struct {
	report   *report.Report
	document *document.Document
	isWhole  bool
}

// Serve shows a page. A POST flags one of its figures first.
func (s *Service) Serve(w http.ResponseWriter, req *http.Request) {
	ctx := access.System(req.Context())
	v, err := s.visit(ctx, req.PathValue("token"))
	if ent.IsNotFound(err) || errors.Is(err, errClosed) {
		serveClosed(w, req)
		return
	} else if err != nil {
		web.Error(w, err)
		return
	}
	below := v.below(req.URL.Query().Get("mail"))
	status := http.StatusOK
	if req.Method == http.MethodPost {
		status, err = s.takeFlag(ctx, w, req, v, below)
		if err != nil {
			web.Error(w, err)
			return
		}
	}
	html, err := s.html(ctx, v, below)
	if err != nil {
		web.Error(w, err)
		return
	}
	answer(w, status, html)
}

func answer(w http.ResponseWriter, status int, html []byte) {
	h := w.Header()
	h.Set("Content-Type", "text/html; charset=utf-8")
	h.Set("Content-Security-Policy", "sandbox allow-forms allow-same-origin allow-popups allow-popups-to-escape-sandbox; "+
		page.ContentSecurityPolicy+"; form-action 'self'; frame-ancestors 'none'")
	h.Set("Referrer-Policy", "no-referrer")
	h.Set("X-Robots-Tag", "noindex")
	h.Set("Cache-Control", "no-store")
	w.WriteHeader(status)
	_, _ = w.Write(html) // the reader has gone
}

// serveClosed answers in the browser's language, since the schedule's would tell that the link once worked.
func serveClosed(w http.ResponseWriter, req *http.Request) {
	d := &document.Document{Title: "Belfry", Language: i18n.Preferred(req.Header.Get("Accept-Language"))}
	d.Blocks = []document.Block{document.Notice(document.Info, d.Say(i18n.Say("This link has expired, or was revoked.")), "")}
	html, err := (&page.Page{Document: d}).HTML()
	if err != nil {
		web.Error(w, err)
		return
	}
	answer(w, http.StatusNotFound, html)
}

func (s *Service) visit(ctx context.Context, token string) (*visit, error) {
	link, err := s.open(ctx, token)
	if err != nil {
		return nil, err
	}
	r, err := report.Read(ctx, s.DB.Read, link.run)
	if err != nil {
		return nil, err
	}
	if link.page == nil {
		d := r.Document()
		d.Blocks = document.WithoutDetails(d.Blocks)
		return &visit{report: r, document: d, isWhole: true}, nil
	}
	blocks, err := document.Unpack(link.page.Blocks)
	d := &document.Document{Title: link.page.Title, Subtitle: link.page.Subtitle, Language: r.Locale().Language, Blocks: r.WithDrawings(blocks)}
	d.Footnote = target.Footnote(report.FiguresIn(d, r.Figures()), d.Language)
	return &visit{report: r, document: d}, err
}

func (s *Service) html(ctx context.Context, v *visit, below *below) ([]byte, error) {
	// A dashboard of release 0.2 or before kept all its panels only in its export.
	if export := v.report.Export(); v.isWhole && export != nil && len(v.report.Result()) == 1 {
		return s.content(ctx, export.ID)
	}
	after, err := below.html()
	if err != nil {
		return nil, err
	}
	p := &page.Page{Document: v.document, After: after, Pictures: map[string][]byte{}}
	for _, block := range v.document.Blocks {
		if block.Chart == nil || block.Chart.Drawing != nil || block.Chart.ID == "" {
			continue
		}
		p.Pictures[block.Chart.Name], err = s.content(ctx, block.Chart.ID)
		if err != nil {
			return nil, err
		}
	}
	return p.HTML()
}

func (s *Service) content(ctx context.Context, attachmentID string) ([]byte, error) {
	file, err := s.DB.Read.Attachment.Query().Where(entattachment.ID(attachmentID)).Only(ctx)
	if err != nil {
		return nil, err
	}
	return file.Content, nil
}
