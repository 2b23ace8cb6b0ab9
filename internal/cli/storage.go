package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"belfry/internal/app"
	"belfry/internal/apperr"
	"belfry/internal/backup"
	"belfry/internal/cli/demo"
	"belfry/internal/config"
	"belfry/internal/db"
	"belfry/internal/secret"
)

type storageCommands struct {
	Demo              demoCommand      `cmd:"" help:"Load a sales database, with an agent, a flow and a dashboard on it."`
	Backup            backupCommand    `cmd:"" help:"Write the database to a file, whether or not a server runs."`
	Restore           restoreCommand   `cmd:"" help:"Fill the database from a backup. Stop the servers first."`
	MigrateToPostgres migrateCommand   `cmd:"" help:"Copy the SQLite installation in BELFRY_DATA_DIR to PostgreSQL. Stop the server first."`
	RotateKey         rotateKeyCommand `cmd:"" help:"Encrypt the stored secrets with BELFRY_NEW_SECRET_KEY. Stop the servers first."`
}

type demoCommand struct{}

func (demoCommand) Run(ctx context.Context, console *Console) error {
	return console.installed(ctx, func(a *app.App) error {
		done, err := demo.Service{DB: a.DB, Data: a.Resolver.Data, Manifests: a.GraphQL.Manifests}.Load(ctx)
		if err != nil {
			return err
		}
		return console.say(done...)
	})
}

func (c *Console) tableCopied(table string, rows int) {
	if rows > 0 {
		c.note("%s: %d rows", table, rows)
	}
}

type backupCommand struct {
	File string `arg:"" help:"The file to write."`
}

func (c backupCommand) Run(ctx context.Context, console *Console) error {
	return console.installed(ctx, func(a *app.App) error {
		if err := checkReplaceable(c.File, filepath.Join(a.Config.DataDir, db.FileName)); err != nil {
			return err
		}
		return backup.Write(ctx, a.DB, c.File, console.tableCopied)
	})
}

// checkReplaceable lets a backup take the place of an older one, and of nothing else: least of all of the live database.
func checkReplaceable(path, live string) error {
	there, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	if database, err := os.Stat(live); err == nil && os.SameFile(there, database) {
		return apperr.Invalid(path, "is the database itself; name another file")
	}
	other := apperr.Invalid(path, "exists, and is not a backup; name another file")
	if !there.Mode().IsRegular() {
		return other
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	const header = "SQLite format 3\x00"
	start, err := io.ReadAll(io.LimitReader(file, int64(len(header))))
	if err == nil && len(start) > 0 && string(start) != header {
		return other
	}
	return err
}

func (c *Console) restore(ctx context.Context, settings *config.Config, r backup.Restoration) (previous string, err error) {
	r.Progress = c.tableCopied
	r.Box, err = secret.Load(settings.SecretKey, settings.DataDir)
	if err != nil {
		return "", err
	}
	return backup.Restore(ctx, r)
}

type migrateCommand struct {
	To string `help:"The address of an empty PostgreSQL database; by default BELFRY_DATABASE_URL."`
}

func (c migrateCommand) Run(ctx context.Context, console *Console) error {
	to := db.Location{URL: cmp.Or(c.To, console.getenv("BELFRY_DATABASE_URL"))}
	if to.URL == "" {
		return apperr.Invalid("--to", "give the PostgreSQL address, or set BELFRY_DATABASE_URL")
	}
	// The settings are those of the SQLite installation, which may have a generated key.
	console.Environ = append(console.Environ, "BELFRY_DATABASE_URL=")
	settings, err := console.settings()
	if err != nil {
		return err
	}
	if err := requireInstalled(settings); err != nil {
		return err
	}
	if err := backup.RequireStopped(ctx, db.Location{Dir: settings.DataDir}); err != nil {
		return err
	}
	to.Dir = settings.DataDir
	if _, err := console.restore(ctx, settings, backup.Restoration{File: filepath.Join(settings.DataDir, db.FileName), To: to}); err != nil {
		return err
	}
	key := "the same key"
	if settings.SecretKey == "" {
		key = "the content of " + filepath.Join(settings.DataDir, secret.KeyFile)
	}
	return console.say("Copied. Start Belfry with BELFRY_DATABASE_URL, and with BELFRY_SECRET_KEY set to " + key + ". The SQLite file is unchanged.")
}

type rotateKeyCommand struct {
	EraseLost bool `help:"Erase the secrets that neither key opens, instead of giving up."`
}

func (c rotateKeyCommand) Run(ctx context.Context, console *Console) error {
	key := console.getenv("BELFRY_NEW_SECRET_KEY")
	if len(key) < config.MinSecretKey {
		return apperr.Invalid("BELFRY_NEW_SECRET_KEY", "must have at least %d characters", config.MinSecretKey)
	}
	settings, err := console.settings()
	if err != nil {
		return err
	}
	if err := requireInstalled(settings); err != nil {
		return err
	}
	if err := backup.RequireStopped(ctx, db.Location{URL: settings.DatabaseURL, Dir: settings.DataDir}); err != nil {
		return err
	}
	return console.direct(ctx, func(a *app.App) (err error) {
		move := &backup.Resealing{From: a.Box, EraseLost: c.EraseLost}
		move.To, err = secret.New(key)
		if err != nil {
			return err
		}
		if err := move.Run(ctx, a.DB); err != nil {
			return err
		}
		next := "Set BELFRY_SECRET_KEY to the new key on every instance."
		if settings.SecretKey == "" {
			path := filepath.Join(settings.DataDir, secret.KeyFile)
			if err := os.WriteFile(path, []byte(key+"\n"), 0o600); err == nil {
				next = path + " holds the new key."
			} else {
				next = "The new key could not be written to " + path + "; set BELFRY_SECRET_KEY to it."
			}
		}
		return console.say(fmt.Sprintf("Secrets moved: %d; erased: %d. %s Older backups still need the old key.", move.Moved, move.Erased, next))
	})
}
