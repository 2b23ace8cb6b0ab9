// Package report makes a run's document (document.go), and files of it: the rows of its queries as CSV or XLSX, and the whole as PDF.
//
// While a run works, Keep stores the rows of each query with it (keep.go). No file is stored. Report.Files lists
// the files that a completed run can give, and Report.Write makes one when it is wanted (pdf.go, workbook.go, csv.go).
// Package notify does that to attach files to a mail, and Service.Serve does it for a download (serve.go).
// Package audience, below this one, runs a schedule once for each reader, so that each gets a report of their own.
package report

import (
	"context"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/samber/lo"

	"belfry/ent"
	entattachment "belfry/ent/attachment"
	entrun "belfry/ent/run"
	entschedule "belfry/ent/schedule"
	"belfry/internal/access"
	"belfry/internal/api"
	"belfry/internal/db"
	"belfry/internal/figure"
	"belfry/internal/i18n"
	"belfry/internal/run"
	"belfry/internal/table"
	"belfry/internal/target"
)

// Report is a completed run with its schedule, and its attachments without their content.
type Report struct {
	Schedule    *ent.Schedule
	Run         *ent.Run
	Attachments []*ent.Attachment
}

// Figures returns the figures of the report's run.
func (r *Report) Figures() []*figure.Figure {
	figures, _ := run.Figures(r.Run) // Belfry wrote them
	return figures
}

// Read reads the rest of a run's report, with the rights of ctx.
func Read(ctx context.Context, c *ent.Client, r *ent.Run) (*Report, error) {
	schedule, err := access.ForRead(ctx, "file", c.Schedule.Get, r.ScheduleID)
	if err != nil {
		return nil, err
	}
	attachments, err := Attachments(ctx, c, r.ID)
	return &Report{Schedule: schedule, Run: r, Attachments: attachments}, err
}

// Export is a dashboard's HTML file, or nil.
func (r *Report) Export() *ent.Attachment { return lo.FirstOrEmpty(r.of(entattachment.KindEXPORT)) }

// Table is the first rows of a query.
type Table struct {
	Title   string
	Columns []string
	Rows    [][]any
	Cut     bool
}

// FirstRows reads at most so many rows of each query.
func (r *Report) FirstRows(ctx context.Context, c db.Conn, limit int) (tables []Table, err error) {
	for _, kept := range r.of(entattachment.KindROWS) {
		columns, rows, err := table.First(&stored{ctx: ctx, conn: c, id: kept.ID}, limit+1)
		if err != nil {
			return nil, err
		}
		cut := len(rows) > limit || strings.HasSuffix(kept.Name, cutMark)
		tables = append(tables, Table{Title: kept.Title, Columns: columns, Rows: lo.Slice(rows, 0, limit), Cut: cut})
	}
	return tables, nil
}

// Attachments reads what the reports of some runs need. Of the content, that is only their blocks.
func Attachments(ctx context.Context, c *ent.Client, runIDs ...string) ([]*ent.Attachment, error) {
	all, err := c.Attachment.Query().Where(entattachment.RunIDIn(runIDs...)).Order(entattachment.ByCreatedAt(), entattachment.ByID()).
		Select(lo.Without(entattachment.Columns, entattachment.FieldContent)...).All(ctx)
	documents := lo.KeyBy(ofKind(all, entattachment.KindDOCUMENT), func(a *ent.Attachment) string { return a.ID })
	if err != nil || len(documents) == 0 {
		return all, err
	}
	filled, err := c.Attachment.Query().Where(db.IDIn(lo.Keys(documents))).All(ctx)
	for _, a := range filled {
		documents[a.ID].Content = a.Content
	}
	return all, err
}

func ofKind(all []*ent.Attachment, kind entattachment.Kind) []*ent.Attachment {
	return lo.Filter(all, func(a *ent.Attachment, _ int) bool { return a.Kind == kind })
}

func (r *Report) of(kind entattachment.Kind) []*ent.Attachment {
	own := ofKind(r.Attachments, kind)
	if kind == entattachment.KindROWS {
		slices.SortStableFunc(own, func(a, b *ent.Attachment) int { return strings.Compare(a.Name[:3], b.Name[:3]) })
	}
	return own
}

// File is one file of a report.
type File struct {
	// Key finds it within its report, and Name is for people.
	Key, Name, MediaType string
	Format               api.AttachFormat
}

var notInName = regexp.MustCompile(`[\s/\\:*?"<>|\[\]\pC]+`)

func tidy(name string) string { return strings.Trim(notInName.ReplaceAllString(name, " "), " .'") }

// title adds to the title of some rows that they are not all, if that is so.
func (r *Report) title(rows *ent.Attachment, title string) string {
	if strings.HasSuffix(rows.Name, cutMark) {
		return i18n.Say("%s (first rows)", fmt.Sprintf("%.14s", title)).In(target.Language(r.Schedule))
	}
	return title
}

// Files lists what a report has in some formats.
func (r *Report) Files(formats ...api.AttachFormat) (files []File) {
	if r.Run.Status != entrun.StatusCOMPLETED {
		return nil
	}
	day := target.Dated(r.Run).In(target.Zone(r.Schedule)).Format(time.DateOnly)
	stem := tidy(fmt.Sprintf("%.60s %.40s %s", r.Schedule.Name, r.Run.PartName, day))
	tables := r.of(entattachment.KindROWS)
	if slices.Contains(formats, api.AttachFormatPDF) {
		files = append(files, File{Key: "report.pdf", Name: stem + ".pdf", MediaType: "application/pdf", Format: api.AttachFormatPDF})
	}
	if slices.Contains(formats, api.AttachFormatXlsx) && len(tables) > 0 {
		const workbook = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
		files = append(files, File{Key: "report.xlsx", Name: stem + ".xlsx", MediaType: workbook, Format: api.AttachFormatXlsx})
	}
	if !slices.Contains(formats, api.AttachFormatCSV) {
		return files
	}
	for i, rows := range tables {
		name := fmt.Sprintf("%s %d %.40s.csv", stem, i+1, tidy(r.title(rows, rows.Title)))
		files = append(files, File{Key: rows.ID + ".csv", Name: name, MediaType: "text/csv; charset=utf-8", Format: api.AttachFormatCSV})
	}
	return files
}

// makers limits how many files are made at once, since a large one takes a processor and much memory.
var makers = make(chan struct{}, 2)

// Write makes one of the report's files.
func (r *Report) Write(ctx context.Context, c db.Conn, f File, w io.Writer) error {
	select {
	case makers <- struct{}{}:
		defer func() { <-makers }()
	case <-ctx.Done():
		return ctx.Err()
	}
	content := func(attachmentID string) io.Reader { return &stored{ctx: ctx, conn: c, id: attachmentID} }
	switch f.Format {
	case api.AttachFormatPDF:
		return r.writePDF(w, content)
	case api.AttachFormatXlsx:
		return r.writeWorkbook(w, content)
	}
	return writeCSV(w, content(strings.TrimSuffix(f.Key, ".csv")), r.Schedule.Language == entschedule.LanguageDE)
}

// stored reads an attachment's content a piece at a time.
type stored struct {
	ctx   context.Context
	conn  db.Conn
	id    string
	read  int
	piece []byte
}

const pieceSize = 2 << 20

func (s *stored) Read(into []byte) (int, error) {
	if len(s.piece) == 0 && s.read%pieceSize == 0 {
		if err := s.conn.QueryRow(s.ctx, "SELECT substr(content, $1, $2) FROM attachments WHERE id = $3", s.read+1, pieceSize, s.id).Scan(&s.piece); err != nil {
			return 0, err
		}
	}
	if len(s.piece) == 0 {
		return 0, io.EOF
	}
	n := copy(into, s.piece)
	s.piece = s.piece[n:]
	s.read = s.read + n
	return n, nil
}
