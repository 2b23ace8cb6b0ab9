package event

import (
	"context"
	"io"
	"time"

	"belfry/ent"
	"belfry/ent/inboundhook"
	entschedule "belfry/ent/schedule"
	"belfry/internal/access"
	"belfry/internal/db"
	"belfry/internal/id"
	"belfry/internal/run"
	"belfry/internal/secret"
)

// The webhook of a heartbeat starts nothing: a call of it is a ping. So, unlike that of any other webhook, its address can be shown again.
// The secret in that address is a signature of the webhook's id, and is taken only for pings.

// PingCall is a call of a webhook that may be a heartbeat's.
type PingCall struct {
	ScheduleID string
	// Signal is what follows the secret in the address.
	Signal string
	Body   io.Reader
	// Secrets hides the secret that the call came with.
	Secrets secret.Masker
}

func pingSecret(box *secret.Box, hookID string) string { return box.Sign("ping", hookID) }

// PingAddress is the address of a heartbeat's webhook. It is empty if there is none, or if the viewer may not edit the schedule.
func (s *Service) PingAddress(ctx context.Context, scheduleID string) (string, error) {
	mayEdit, err := s.DB.Read.Schedule.Query().Where(entschedule.ID(scheduleID)).Exist(access.Writable(ctx))
	if err != nil || !mayEdit {
		return "", err
	}
	hookID, err := s.DB.Read.InboundHook.Query().Where(inboundhook.ScheduleID(scheduleID)).OnlyID(ctx)
	if err != nil {
		return "", ent.MaskNotFound(err)
	}
	return s.PublicURL + "/hooks/" + hookID + "/" + pingSecret(s.Box, hookID), nil
}

// OpenPingHook gives a schedule that has become a heartbeat a webhook, unless it has one.
func OpenPingHook(ctx context.Context, tx *db.Tx, box *secret.Box, scheduleID string) error {
	ctx = access.System(ctx)
	has, err := tx.InboundHook.Query().Where(inboundhook.ScheduleID(scheduleID)).Exist(ctx)
	if err != nil || has {
		return err
	}
	hookID := id.New("hok")
	// With the hash, the address goes on working when the installation's key is replaced.
	return tx.InboundHook.Create().SetID(hookID).SetScheduleID(scheduleID).SetSecretHash(hashOf(pingSecret(box, hookID))).Exec(ctx)
}

// ClosePingHook takes the webhook that OpenPingHook made from a schedule that is no heartbeat any more. Else the job's pings would start it.
func ClosePingHook(ctx context.Context, tx *db.Tx, scheduleID string) error {
	_, err := tx.InboundHook.Delete().Where(inboundhook.ScheduleID(scheduleID), inboundhook.MadeBy("")).Exec(access.System(ctx))
	return err
}

// NoteUse records that a schedule's webhook has just been called.
func NoteUse(ctx context.Context, tx *db.Tx, scheduleID string) error {
	tx.Publish(run.ScheduleChanged(scheduleID))
	return tx.InboundHook.Update().Where(inboundhook.ScheduleID(scheduleID)).SetLastUsedAt(time.Now()).Exec(access.System(ctx))
}
