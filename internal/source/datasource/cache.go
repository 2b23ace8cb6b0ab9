package datasource

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/singleflight"

	"belfry/internal/source/upload"
)

const scratchPrefix = "scratch-"

// cache holds this instance's copies of uploaded tables. A stored file never changes, so a copy is
// never stale, and the folder can be deleted at any time.
type cache struct {
	dir      string
	files    upload.Store
	fetching singleflight.Group
}

// path returns the copy of a stored file, which it fetches the first time.
func (c *cache) path(ctx context.Context, fileID string) (string, error) {
	path := filepath.Join(c.dir, fileID)
	if _, err := os.Stat(path); err == nil {
		return path, nil
	}
	_, err, _ := c.fetching.Do(fileID, func() (any, error) {
		// Others may wait for this fetch, so it outlasts the caller that began it.
		ctx := context.WithoutCancel(ctx)
		return nil, c.scratch(func(dir string) error {
			draft := filepath.Join(dir, fileID)
			if err := c.files.Save(ctx, draft, fileID); err != nil {
				return err
			}
			if err := c.prune(ctx); err != nil {
				return err
			}
			return os.Rename(draft, path)
		})
	})
	return path, err
}

// scratch gives f a folder that lasts until it returns.
func (c *cache) scratch(f func(dir string) error) error {
	if err := os.MkdirAll(c.dir, 0o700); err != nil {
		return err
	}
	dir, err := os.MkdirTemp(c.dir, scratchPrefix)
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	return f(dir)
}

// prune deletes the copies that no database or run uses, and the folders that a killed process left.
func (c *cache) prune(ctx context.Context) error {
	entries, _ := os.ReadDir(c.dir) // With no folder there is nothing to delete.
	used, err := c.files.DB.Strings(ctx, `SELECT file_id FROM "databases" WHERE file_id <> '' UNION SELECT file_id FROM held_copies`)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		info, err := entry.Info()
		if err != nil || slices.Contains(used, entry.Name()) || strings.HasPrefix(entry.Name(), scratchPrefix) && time.Since(info.ModTime()) < upload.Lifetime {
			continue
		}
		_ = os.RemoveAll(filepath.Join(c.dir, entry.Name())) // A file in use cannot be deleted on every system; a later call tries again.
	}
	return nil
}
