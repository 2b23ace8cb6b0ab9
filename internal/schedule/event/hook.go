package event

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"strings"

	"belfry/ent"
	"belfry/ent/inboundhook"
	entschedule "belfry/ent/schedule"
	"belfry/internal/access"
	"belfry/internal/api"
	"belfry/internal/db"
	"belfry/internal/run"
)

func hashOf(secret string) []byte {
	sum := sha256.Sum256([]byte(secret))
	return sum[:]
}

// CreateHook gives a schedule a new inbound webhook, in place of any that it had. Only the secret's hash is kept.
func (s *Service) CreateHook(ctx context.Context, scheduleID string) (*api.InboundHookSecret, error) {
	secret := strings.ToLower(rand.Text())
	hook, err := db.Get(ctx, s.DB, func(tx *db.Tx) (*ent.InboundHook, error) {
		if err := removeHook(ctx, tx, scheduleID); err != nil {
			return nil, err
		}
		return tx.InboundHook.Create().SetScheduleID(scheduleID).SetMadeBy(access.From(ctx).ID).SetSecretHash(hashOf(secret)).Save(access.System(ctx))
	})
	if err != nil {
		return nil, err
	}
	return &api.InboundHookSecret{Hook: hook, URL: s.PublicURL + "/hooks/" + hook.ID + "/" + secret, Secret: secret}, nil
}

// DeleteHook takes a schedule's inbound webhook away, if it has one.
func (s *Service) DeleteHook(ctx context.Context, scheduleID string) error {
	return s.DB.Tx(ctx, func(tx *db.Tx) error { return removeHook(ctx, tx, scheduleID) })
}

func removeHook(ctx context.Context, tx *db.Tx, scheduleID string) error {
	if err := tx.Lock(ctx, entschedule.Table, scheduleID); err != nil {
		return err
	}
	if _, err := access.ForWrite(ctx, "schedule", tx.Schedule.Get, scheduleID); err != nil {
		return err
	}
	tx.Publish(run.ScheduleChanged(scheduleID))
	_, err := tx.InboundHook.Delete().Where(inboundhook.ScheduleID(scheduleID)).Exec(access.System(ctx))
	return err
}

// honoured refuses a webhook whose maker may no longer edit its schedule. One that the owner made stays
// while the owner is disabled, so that its events wait.
func (s *Service) honoured(ctx context.Context, hook *ent.InboundHook) error {
	of := s.DB.Read.Schedule.Query().Where(entschedule.ID(hook.ScheduleID))
	if own, err := of.Clone().Where(entschedule.OwnerID(hook.MadeBy)).Exist(ctx); err != nil || own || hook.MadeBy == "" {
		return err
	}
	makers, err := access.Viewers(ctx, s.DB.Read, hook.MadeBy)
	if maker := makers[hook.MadeBy]; err == nil && maker != nil {
		var may bool
		if may, err = of.Exist(access.Writable(access.As(ctx, maker))); may {
			return nil
		}
	}
	return cmp.Or(err, errNoHook)
}

// Hooks returns the inbound webhooks of those schedules that the viewer may read.
func (s *Service) Hooks(ctx context.Context, scheduleIDs []string) ([]*ent.InboundHook, error) {
	return s.DB.Read.InboundHook.Query().Where(inboundhook.ScheduleIDIn(scheduleIDs...)).All(ctx)
}
