// Package report makes files of a run: the rows of its queries as CSV or XLSX, and the whole of it as PDF.
// A run stores only its rows; a file is made when it is asked for.
package report

import (
	"context"
	"crypto/sha256"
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
	"belfry/internal/api"
	"belfry/internal/db"
	"belfry/internal/i18n"
	"belfry/internal/id"
	"belfry/internal/table"
	"belfry/internal/target"
)

// cutMark ends the name of stored rows that are not all that their query gives.
const cutMark = ".cut"

// Keep stores the packed answer to a query with the run, in place of an earlier one with the same key. Files go by place, then by time.
func Keep(a *target.Attempt, place int, key, title string, packed []byte, cut bool) {
	keep(a, fmt.Sprintf("%03d-%.8x", place, sha256.Sum256([]byte(key)))+lo.Ternary(cut, cutMark, ""), title, packed)
}

// printedName is that of the Markdown which a PDF has in place of the result. It is packed as the name of one column.
const printedName = "printed"

// KeepPrinted stores a longer form of the run's result for its PDF.
func KeepPrinted(a *target.Attempt, markdown string) {
	keep(a, printedName, "", table.NewPacker([]string{markdown}).Bytes())
}

func keep(a *target.Attempt, name, title string, packed []byte) {
	a.Later(func(_ context.Context, tx *db.Tx) error {
		tables.Add(tx, []any{id.New("att"), time.Now(), a.Run.ID, name, db.Clean(title), len(packed), packed})
		return nil
	})
}

var tables = &db.Batch[[]any]{Store: func(ctx context.Context, tx *db.Tx, items [][]any) (err error) {
	for i := 0; i < len(items) && err == nil; i++ {
		_, err = tx.Exec(ctx, `INSERT INTO attachments (id, created_at, run_id, name, title, size, content, kind, media_type) VALUES ($1, $2, $3, $4, $5, $6, $7, 'ROWS', 'application/gzip')
			ON CONFLICT (run_id, name) DO UPDATE SET size = excluded.size, content = excluded.content`, items[i]...)
	}
	return err
}}

// WantsRows reports whether a notification of the run's schedule attaches its rows.
func WantsRows(ctx context.Context, a *target.Attempt) (bool, error) {
	attached, err := a.DB.Strings(ctx, "SELECT COALESCE(CAST(attach AS text), '') FROM notifications WHERE schedule_id = $1", a.Schedule.ID)
	return slices.ContainsFunc(attached, func(formats string) bool {
		return strings.Contains(formats, "CSV") || strings.Contains(formats, "XLSX")
	}), err
}

// Report is a completed run with its schedule, and its attachments without their content.
type Report struct {
	Schedule    *ent.Schedule
	Run         *ent.Run
	Attachments []*ent.Attachment
}

// Listing selects the attachments of a Report.
func Listing(c *ent.Client, runIDs ...string) *ent.AttachmentSelect {
	return c.Attachment.Query().Where(entattachment.RunIDIn(runIDs...)).Order(entattachment.ByCreatedAt(), entattachment.ByID()).
		Select(entattachment.FieldRunID, entattachment.FieldKind, entattachment.FieldName, entattachment.FieldTitle, entattachment.FieldMediaType, entattachment.FieldSize)
}

func (r *Report) of(kind entattachment.Kind) []*ent.Attachment {
	own := lo.Filter(r.Attachments, func(a *ent.Attachment, _ int) bool { return a.Kind == kind && a.Name != printedName })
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

// title names a table, and says when it is not whole.
func (r *Report) title(table *ent.Attachment) string {
	if strings.HasSuffix(table.Name, cutMark) {
		return i18n.Say("%s (first rows)", fmt.Sprintf("%.14s", table.Title)).In(target.Language(r.Schedule))
	}
	return table.Title
}

// Files lists what a report has in some formats.
func (r *Report) Files(formats ...api.AttachFormat) (files []File) {
	if r.Run.Status != entrun.StatusCOMPLETED {
		return nil
	}
	stem := tidy(fmt.Sprintf("%.60s %.40s %s", r.Schedule.Name, r.Run.PartName, target.Dated(r.Run).In(target.Zone(r.Schedule)).Format(time.DateOnly)))
	tables := r.of(entattachment.KindROWS)
	if slices.Contains(formats, api.AttachFormatPDF) {
		files = append(files, File{"report.pdf", stem + ".pdf", "application/pdf", api.AttachFormatPDF})
	}
	if slices.Contains(formats, api.AttachFormatXlsx) && len(tables) > 0 {
		files = append(files, File{"report.xlsx", stem + ".xlsx", "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet", api.AttachFormatXlsx})
	}
	for i, table := range lo.Ternary(slices.Contains(formats, api.AttachFormatCSV), tables, nil) {
		files = append(files, File{table.ID + ".csv", fmt.Sprintf("%s %d %.40s.csv", stem, i+1, tidy(r.title(table))), "text/csv; charset=utf-8", api.AttachFormatCSV})
	}
	return files
}

// makers bounds the files that are made at once, since a large one takes a processor and its rows' room.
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
	s.piece, s.read = s.piece[n:], s.read+n
	return n, nil
}
