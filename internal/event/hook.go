package event

import (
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
		return tx.InboundHook.Create().SetScheduleID(scheduleID).SetSecretHash(hashOf(secret)).Save(access.System(ctx))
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

// Hooks returns the inbound webhooks of those schedules that the viewer may read.
func (s *Service) Hooks(ctx context.Context, scheduleIDs []string) ([]*ent.InboundHook, error) {
	return s.DB.Read.InboundHook.Query().Where(inboundhook.ScheduleIDIn(scheduleIDs...)).All(ctx)
}
