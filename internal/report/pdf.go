package report

import (
	"io"

	"belfry/internal/api"
	"belfry/internal/document"
	"belfry/internal/document/pdf"
)

// writePDF prints the report without the details of its errors, since the file may be forwarded to anyone.
func (r *Report) writePDF(w io.Writer, content func(id string) io.Reader) error {
	d := r.Document()
	d.Blocks = document.WithoutDetails(d.Blocks)
	return pdf.Write(w, d, pdf.Options{
		Created: api.Or(r.Run.FinishedAt, r.Run.ScheduledAt),
		Picture: func(c *document.Chart) ([]byte, error) { return io.ReadAll(content(c.ID)) },
	})
}
