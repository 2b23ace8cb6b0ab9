package backup

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"time"

	"belfry/internal/db"
)

const stampFormat = "20060102T150405.000Z"

// Series is the backups in a folder whose names end in one tag. It touches no others.
type Series struct {
	Dir, Tag string
	// Keep is how many of the newest stay.
	Keep int
}

// Add writes a backup and, only once that has worked, deletes the oldest. It returns the new file
// and the number deleted.
func (s Series) Add(ctx context.Context, d *db.DB) (path string, deleted int, err error) {
	if err := os.MkdirAll(s.Dir, 0o700); err != nil {
		return "", 0, err
	}
	entries, err := os.ReadDir(s.Dir)
	if err != nil {
		return "", 0, err
	}
	suffix := "-" + s.Tag + ".db"
	var older []string
	for _, entry := range entries {
		name := entry.Name()
		if strings.HasPrefix(name, "belfry-") && strings.HasSuffix(name, suffix) {
			older = append(older, name)
		}
		// What a killed process left behind.
		if info, statErr := entry.Info(); strings.HasPrefix(name, scratchPrefix) && statErr == nil && time.Since(info.ModTime()) > 12*time.Hour {
			_ = os.RemoveAll(filepath.Join(s.Dir, name)) // the next backup tries again
		}
	}
	path = filepath.Join(s.Dir, "belfry-"+time.Now().UTC().Format(stampFormat)+suffix)
	if err := Write(ctx, d, path, nil); err != nil {
		return "", 0, err
	}
	// ReadDir sorts by name, which is by time.
	older = older[:max(len(older)+1-s.Keep, 0)]
	for _, name := range older {
		err = errors.Join(err, os.Remove(filepath.Join(s.Dir, name)))
	}
	return path, len(older), err
}
