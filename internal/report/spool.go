package report

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"

	"belfry/internal/apperr"
)

// A download is first written to a temporary file, at the disk's pace. Written straight to a slow reader,
// it would keep its maker for as long as they like, and the messages that need one would wait.

// maxSpooled is the size of all downloads under way from which further ones are refused.
const maxSpooled = 2 << 30

// downloadTurn lets downloads have one maker at most, so that the other is always there for messages.
var downloadTurn = make(chan struct{}, 1)

// spooledFile is a finished file, to be read from its start.
type spooledFile struct {
	service *Service
	file    *os.File
	size    int64
}

func (s *Service) spool(ctx context.Context, r *Report, f File) (*spooledFile, error) {
	select {
	case downloadTurn <- struct{}{}:
		defer func() { <-downloadTurn }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if s.spooled.Load() > maxSpooled {
		return nil, apperr.Busy("too many large files are being downloaded; try again in a while")
	}
	file, err := os.CreateTemp("", "belfry-report-")
	if err != nil {
		return nil, err
	}
	// It lives on while it is open, and nothing is left behind when the process is killed.
	if err := os.Remove(file.Name()); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	size, err := s.fill(ctx, file, r, f)
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	s.spooled.Add(size)
	return &spooledFile{service: s, file: file, size: size}, nil
}

// fill writes a report's file and goes back to its start.
func (s *Service) fill(ctx context.Context, file *os.File, r *Report, f File) (size int64, err error) {
	buffered := bufio.NewWriter(file)
	if err := r.Write(ctx, s.DB.Conn, f, buffered); err != nil {
		return 0, err
	}
	if err := buffered.Flush(); err != nil {
		return 0, err
	}
	size, err = file.Seek(0, io.SeekCurrent)
	if err != nil {
		return 0, err
	}
	_, err = file.Seek(0, io.SeekStart)
	return size, err
}

func (f *spooledFile) discard() {
	f.service.spooled.Add(-f.size)
	_ = f.file.Close() // it was only read
}
