package notify

import (
	"context"
	"io"

	"github.com/samber/lo"

	"belfry/ent"
	"belfry/ent/attachment"
	"belfry/internal/api"
	"belfry/internal/channel"
	"belfry/internal/db"
	"belfry/internal/i18n"
	"belfry/internal/report"
)

// fill gives files their content, in order. One that would take the message past maxUpload is marked as too large.
// r is nil for a message that has no files.
func (s *Service) fill(ctx context.Context, r *report.Report, lists ...[]channel.File) error {
	room := maxUpload
	for _, files := range lists {
		for i := range files {
			f := &files[i]
			content, fits, err := s.contentOf(ctx, r, f.ID, room)
			if err != nil {
				return &channel.Error{Message: i18n.Say("%s: %v", f.Name, err)}
			}
			f.Content = content
			f.TooLarge = !fits
			room -= len(content)
		}
	}
	return nil
}

// contentOf makes one of the report's files, or reads a stored attachment, if it fits into room bytes.
func (s *Service) contentOf(ctx context.Context, r *report.Report, fileID string, room int) (content []byte, fits bool, err error) {
	file, isMade := lo.Find(r.Files(api.AllAttachFormat...), func(f report.File) bool { return f.Key == fileID })
	if isMade {
		made := &capped{room: room}
		err := r.Write(ctx, s.DB.Conn, file, made)
		if made.room < 0 || ent.IsNotFound(err) {
			return nil, false, nil
		}
		return made.content, true, err
	}
	row, err := db.OrNil(s.DB.Read.Attachment.Query().Where(attachment.ID(fileID), attachment.SizeLTE(room)).Only(ctx))
	if row == nil {
		return nil, false, err
	}
	return row.Content, true, nil
}

// capped is a file in memory that refuses to grow past its room.
type capped struct {
	content []byte
	room    int
}

func (b *capped) Write(more []byte) (int, error) {
	b.room -= len(more)
	if b.room < 0 {
		return 0, io.ErrShortWrite
	}
	b.content = append(b.content, more...)
	return len(more), nil
}
