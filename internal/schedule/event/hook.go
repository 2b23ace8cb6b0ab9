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
	"belfry/internal/alert"
	"belfry/internal/api"
	"belfry/internal/db"
	"belfry/internal/i18n"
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
	if _, err := tx.InboundHook.Delete().Where(inboundhook.ScheduleID(scheduleID)).Exec(access.System(ctx)); err != nil {
		return err
	}
	return alert.Resolve(ctx, tx, alert.ScheduleKey(alert.WebhookEnded, scheduleID))
}

// EndHooksOfOthers is called when schedules get a new owner. It removes the webhooks that someone else made, since that person
// knows the address, and tells the owner. It returns the names of those schedules.
func EndHooksOfOthers(ctx context.Context, tx *db.Tx, scheduleIDs []string, ownerID string) ([]string, error) {
	ended, err := tx.Strings(ctx, "DELETE FROM inbound_hooks WHERE "+tx.In("schedule_id", "$1")+""+
		" AND made_by <> $2 RETURNING schedule_id", tx.List(scheduleIDs), ownerID)
	if err != nil {
		return nil, err
	}
	schedules, err := tx.Schedule.Query().Where(db.IDIn(ended)).Order(db.ByName).Select(entschedule.FieldName, entschedule.FieldOwnerID).All(access.System(ctx))
	if err != nil {
		return nil, err
	}
	var names []string
	var alerts []alert.Alert
	for _, row := range schedules {
		names = append(names, row.Name)
		alerts = append(alerts, hookEnded(row, i18n.Say("It ended when the schedule was transferred. Make a new one, and give its address to whoever calls it.")))
	}
	return names, alert.Raise(ctx, tx, alerts...)
}

func hookEnded(of *ent.Schedule, why i18n.Text) alert.Alert {
	return alert.Alert{
		UserID: of.OwnerID, Kind: alert.WebhookEnded, Key: alert.ScheduleKey(alert.WebhookEnded, of.ID), ScheduleID: of.ID, Subject: of.Name, Detail: why,
	}
}

// honoured refuses a webhook whose maker may no longer edit its schedule, and tells the owner. One that the owner made stays
// while the owner is disabled, so that its events wait.
func (s *Service) honoured(ctx context.Context, hook *ent.InboundHook) error {
	of := s.DB.Read.Schedule.Query().Where(entschedule.ID(hook.ScheduleID))
	row, err := of.Clone().Select(entschedule.FieldName, entschedule.FieldOwnerID).Only(ctx)
	if ent.IsNotFound(err) {
		return errNoHook
	}
	if err != nil || hook.MadeBy == "" || hook.MadeBy == row.OwnerID {
		return err
	}
	makers, err := access.Viewers(ctx, s.DB.Read, hook.MadeBy)
	if err != nil {
		return err
	}
	if maker := makers[hook.MadeBy]; maker != nil {
		mayEdit, err := of.Exist(access.Writable(access.As(ctx, maker)))
		if err != nil || mayEdit {
			return err
		}
	}
	ended := hookEnded(row, i18n.Say("A call was refused, because whoever made the webhook may no longer edit the schedule. Make a new one, and give its address to whoever calls it."))
	if err := s.DB.Tx(ctx, func(tx *db.Tx) error { return alert.Raise(ctx, tx, ended) }); err != nil {
		return err
	}
	return errNoHook
}

// Hooks returns the inbound webhooks of those schedules that the viewer may read.
func (s *Service) Hooks(ctx context.Context, scheduleIDs []string) ([]*ent.InboundHook, error) {
	return s.DB.Read.InboundHook.Query().Where(inboundhook.ScheduleIDIn(scheduleIDs...)).All(ctx)
}
