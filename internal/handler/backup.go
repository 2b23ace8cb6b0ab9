package handler

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	"belfry/internal/apperr"
	"belfry/internal/backup"
	"belfry/internal/target"
)

const (
	defaultKeep = 7
	maxKeep     = 10_000
)

type backupConfig struct {
	Directory string `json:"directory,omitempty"`
	Keep      *int   `json:"keep,omitempty"`
}

// Backup writes the database to a file on the instance that runs it, and deletes the schedule's oldest.
type Backup struct {
	// DataDir is what a relative directory starts from.
	DataDir string
}

// Bind implements Handler.
func (Backup) Bind(raw json.RawMessage, _ target.Ref) (ref target.Ref, err error) {
	config, err := decode[backupConfig](raw, "directory and keep")
	if err != nil {
		return ref, err
	}
	if config.Keep != nil && (*config.Keep < 1 || *config.Keep > maxKeep) {
		return ref, apperr.Invalid("keep", "must be 1 to %d", maxKeep)
	}
	if err := apperr.Text("directory", config.Directory, 1000); err != nil {
		return ref, err
	}
	ref.Config, err = json.Marshal(config)
	return ref, err
}

// Run implements Handler.
func (b Backup) Run(ctx context.Context, a *target.Attempt) (*target.Result, error) {
	config, err := stored[backupConfig](a)
	if err != nil {
		return nil, err
	}
	// The end of an id is its random part.
	id := a.Schedule.ID
	series := backup.Series{Dir: cmp.Or(config.Directory, "backups"), Tag: id[max(len(id)-8, 0):], Keep: defaultKeep}
	if !filepath.IsAbs(series.Dir) {
		series.Dir = filepath.Join(b.DataDir, series.Dir)
	}
	if config.Keep != nil {
		series.Keep = *config.Keep
	}
	path, deleted, err := series.Add(ctx, a.DB)
	if err != nil {
		return nil, backupFailure(ctx, err)
	}
	file, err := os.Stat(path)
	if err != nil {
		return nil, backupFailure(ctx, err)
	}
	host, _ := os.Hostname() // only for the reader
	data, err := json.Marshal(map[string]any{"file": path, "host": host, "bytes": file.Size(), "deleted": deleted})
	text := fmt.Sprintf("Backed up %.1f MiB\n\n- File: `%s` on %s\n- Older backups deleted: %d\n\n"+
		"Stored secrets need the installation's secret key, which is not in the file.", float64(file.Size())/(1<<20), path, host, deleted)
	return &target.Result{Data: data, Text: text}, err
}

// backupFailure blames the backup, unless the run was stopped.
func backupFailure(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return target.Fail("backup_failed", "The backup failed: %v", err)
}
