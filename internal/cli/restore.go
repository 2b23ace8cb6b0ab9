package cli

import (
	"context"
	"fmt"

	"belfry/internal/access"
	"belfry/internal/account"
	"belfry/internal/app"
	"belfry/internal/backup"
	"belfry/internal/config"
	"belfry/internal/db"
	"belfry/internal/private"
	"belfry/internal/run"
	"belfry/internal/schedule"
)

type restoreCommand struct {
	File         string `arg:"" help:"The backup."`
	Replace      bool   `help:"Replace an installation that is there. What it has disabled or revoked since the backup stays so."`
	RevokeTokens bool   `xor:"tokens" help:"Revoke every API token."`
	KeepTokens   bool   `xor:"tokens" help:"Keep the API tokens valid, even though some may have been revoked since the backup."`
}

// restored is what a restore has done beside copying.
type restored struct {
	carried     backup.Carried
	missedTicks int
	hasAdmin    bool
}

func (c restoreCommand) Run(ctx context.Context, console *Console) error {
	settings, err := console.settings()
	if err != nil {
		return err
	}
	var done restored
	previous, err := console.restore(ctx, settings, backup.Restoration{
		File: c.File, To: db.Location{URL: settings.DatabaseURL, Dir: settings.DataDir}, Replace: c.Replace,
		Prepare: func(d *db.DB, carried backup.Carried) (err error) {
			done, err = c.prepare(access.System(ctx), d, settings, carried)
			return err
		},
	})
	if err != nil {
		return err
	}
	if previous != "" {
		console.note("The database that was there is kept as %s.", previous)
	}
	return console.say(c.report(done)...)
}

func (c restoreCommand) prepare(ctx context.Context, d *db.DB, settings *config.Config, carried backup.Carried) (done restored, err error) {
	done.carried = carried
	done.missedTicks, err = schedule.New(d, settings.Scheduler, run.New(d), nil, nil, nil).Forfeit(ctx)
	if err != nil {
		return done, err
	}
	for _, sourceID := range carried.PrivateSources {
		if err := d.Tx(ctx, func(tx *db.Tx) error { return private.Hide(ctx, tx, app.Kinds(settings, d), sourceID) }); err != nil {
			return done, err
		}
	}
	if err := (&account.Service{DB: d}).EndAll(ctx, c.tokensFate(carried)); err != nil {
		return done, err
	}
	err = d.QueryRow(ctx, "SELECT EXISTS (SELECT 1 FROM users WHERE admin AND NOT disabled)").Scan(&done.hasAdmin)
	return done, err
}

func (c restoreCommand) tokensFate(carried backup.Carried) account.TokensFate {
	switch {
	case c.RevokeTokens:
		return account.RevokeTokens
	case c.KeepTokens || carried.Known:
		return account.KeepTokens
	}
	return account.SuspendTokens
}

func (c restoreCommand) report(done restored) []string {
	lines := []string{
		"Restored " + c.File,
		fmt.Sprintf("Ticks between the backup and now are recorded as missed, and will not run: %d. Backfill those that should.", done.missedTicks),
		"All sessions are ended.",
	}
	if done.carried.Known {
		count := done.carried.Revocations + len(done.carried.PrivateSources)
		lines = append(lines, fmt.Sprintf("Disablings and revocations since the backup are carried over: %d. Transfers and edits are not.", count))
	} else {
		lines = append(lines, "What was disabled or revoked since the backup is not known here. Disable those users, and revoke those tokens, again.")
	}
	switch c.tokensFate(done.carried) {
	case account.RevokeTokens:
		lines = append(lines, "All API tokens are revoked.")
	case account.SuspendTokens:
		lines = append(lines, "API tokens are suspended until their user signs in. With --keep-tokens they would stay valid.")
	}
	if !done.hasAdmin {
		lines = append(lines, "No admin is left. Make one with: belfry user create --admin")
	}
	return lines
}
