package notify

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"belfry/ent"
	entchannel "belfry/ent/channel"
	"belfry/ent/delivery"
	"belfry/ent/notification"
	entrun "belfry/ent/run"
	"belfry/ent/user"
	"belfry/internal/api"
	"belfry/internal/channel"
	"belfry/internal/db"
	"belfry/internal/inbox"
	"belfry/internal/run"
	"belfry/internal/target"
	"belfry/internal/tmpl"
)

// Why a delivery is suppressed or held. They are part of the API, as is target.NothingToReport.
const (
	reasonUnchanged  = "unchanged"
	reasonQuietHours = "quiet_hours"
	reasonInDigest   = "in_digest"
)

// applies reports whether a notification is for runs that end with a status.
func applies(when notification.SendWhen, status entrun.Status) bool {
	switch status {
	case entrun.StatusCOMPLETED:
		return when != notification.SendWhenFAILURE
	case entrun.StatusFAILED:
		return when == notification.SendWhenFAILURE || when == notification.SendWhenALWAYS
	default:
		return false
	}
}

// RunsEnded implements run.Observer. It stores a delivery, with its job, for each notification that applies.
func (s *Service) RunsEnded(ctx context.Context, tx *db.Tx, ended []run.Ended) error {
	ended = slices.DeleteFunc(slices.Clone(ended), func(e run.Ended) bool {
		return !run.Regular(e.Run) || !applies(notification.SendWhenALWAYS, e.Run.Status)
	})
	if len(ended) == 0 {
		return nil
	}
	scheduleIDs := run.Distinct(ended, func(e run.Ended) string { return e.Run.ScheduleID })
	notifying, err := tx.Strings(ctx, "SELECT DISTINCT schedule_id FROM notifications WHERE "+tx.In("schedule_id", "$1"), tx.List(scheduleIDs))
	if err != nil || len(notifying) == 0 {
		return err
	}
	all, err := notificationsOf(ctx, tx.Client, notifying...)
	if err != nil {
		return err
	}
	notifications := bySchedule(all)

	slices.SortStableFunc(ended, func(a, b run.Ended) int { return a.Run.ScheduledAt.Compare(b.Run.ScheduledAt) })
	var deliveries []*ent.DeliveryCreate
	for _, e := range ended {
		for _, n := range notifications[e.Run.ScheduleID] {
			if !applies(n.SendWhen, e.Run.Status) {
				continue
			}
			d, err := newDelivery(ctx, tx, e.Run, e.Schedule.OwnerID, n)
			if err != nil {
				return err
			}
			deliveries = append(deliveries, d)
		}
	}
	return s.create(ctx, tx, deliveries...)
}

func bySchedule(all []*ent.Notification) map[string][]*ent.Notification {
	grouped := map[string][]*ent.Notification{}
	for _, n := range all {
		grouped[n.ScheduleID] = append(grouped[n.ScheduleID], n)
	}
	return grouped
}

func newDelivery(ctx context.Context, tx *db.Tx, r *ent.Run, ownerID string, n *ent.Notification) (*ent.DeliveryCreate, error) {
	now := time.Now()
	to, err := recipientsOf(ctx, tx, ownerID, n)
	if err != nil {
		return nil, err
	}
	d := tx.Delivery.Create().SetRunID(r.ID).SetNotificationID(n.ID)
	address(d.Mutation(), n, to)
	suppressed := func(reason string) (*ent.DeliveryCreate, error) {
		return d.SetStatus(delivery.StatusSUPPRESSED).SetReasonCode(reason).SetFinishedAt(now), nil
	}

	if r.ReasonCode == target.NothingToReport {
		return suppressed(target.NothingToReport)
	}
	if n.SendWhen == notification.SendWhenCHANGE {
		seen := fingerprint(r, n.ChangeField)
		if seen == n.LastSeen {
			return suppressed(reasonUnchanged)
		}
		n.LastSeen = seen
		if err := tx.Notification.Update().Where(notification.ID(n.ID)).SetLastSeen(seen).Exec(ctx); err != nil {
			return nil, err
		}
	}
	due := now
	if n.RespectQuietHours {
		if due, err = inbox.QuietUntil(ctx, tx.Client, ownerID, now); due.After(now) {
			d.SetReasonCode(reasonQuietHours)
		}
	}
	return d.SetDueAt(due), err
}

// address copies a notification's destination and wording to a delivery.
func address(d *ent.DeliveryMutation, n *ent.Notification, recipients []string) {
	d.SetKind(n.Kind)
	d.SetChannelID(n.ChannelID)
	d.SetDestination(destination(n))
	d.SetURLSealed(n.URLSealed)
	d.SetURLTrusted(n.URLTrusted)
	d.SetRecipients(recipients)
	d.SetSubject(n.Subject)
	d.SetMessage(n.Message)
}

func destination(n *ent.Notification) string {
	if n.Edges.Channel != nil {
		return n.Edges.Channel.Name
	}
	return n.URLHost
}

// recipientsOf returns a notification's recipients. Mail with none goes to the owner.
func recipientsOf(ctx context.Context, tx *db.Tx, ownerID string, n *ent.Notification) ([]string, error) {
	if n.Kind != string(entchannel.KindEMAIL) || len(n.Recipients) > 0 {
		return n.Recipients, nil
	}
	return tx.User.Query().Where(user.ID(ownerID), user.Disabled(false)).Select(user.FieldEmail).Strings(ctx)
}

// fingerprint hashes a result, or one field of it. The order of keys and the blanks around text
// make no difference. When the field is missing the whole result counts, so that no change goes untold.
func fingerprint(r *ent.Run, field string) string {
	v := &tmpl.Vars{Result: api.Or(r.Result, ""), Data: r.Data}
	value := v.Lookup(strings.TrimSuffix("result."+field, "."))
	if !value.Found {
		value = v.Lookup("result")
	}
	content := []byte(strings.TrimSpace(cmp.Or(value.JSON, value.Text)))
	if value.JSON != "" {
		var parsed any
		if decode(content, &parsed) == nil {
			content = channel.JSON(parsed)
		}
	}
	sum := sha256.Sum256(content)
	return hex.EncodeToString(sum[:])
}

// decode reads JSON and keeps its numbers as they are written.
func decode(data []byte, into any) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	return decoder.Decode(into)
}
