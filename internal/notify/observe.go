package notify

import (
	"bytes"
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/samber/lo"

	"belfry/ent"
	entchannel "belfry/ent/channel"
	"belfry/ent/delivery"
	"belfry/ent/notification"
	entrun "belfry/ent/run"
	entschedule "belfry/ent/schedule"
	"belfry/internal/alert"
	"belfry/internal/apperr"
	"belfry/internal/db"
	"belfry/internal/i18n"
	"belfry/internal/run"
	"belfry/internal/target"
)

// Why a delivery is suppressed or held. They are part of the API, as is target.NothingToReport.
const (
	reasonUnchanged  = "unchanged"
	reasonQuietHours = "quiet_hours"
	reasonHeld       = "figures_held"
	reasonDropped    = "dropped"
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

// mayNotify reports whether any notification could be for a run.
func mayNotify(e run.Ended) bool {
	switch {
	case !run.Delivered(e.Run):
		return false
	case e.Run.ReasonCode == target.Quiet && e.Schedule.FailureStreak == 0:
		// A quiet run is news only when it ends a streak of failures.
		return false
	case target.MetaOf(e.Run).Parts > 0:
		// Each part of an audience sends its own message.
		return false
	}
	return applies(notification.SendWhenALWAYS, e.Run.Status)
}

// RunsEnded implements run.Observer. It stores a delivery, with its job, for each notification that applies.
func (s *Service) RunsEnded(ctx context.Context, tx *db.Tx, ended []run.Ended) error {
	ended = lo.Filter(ended, func(e run.Ended, _ int) bool { return mayNotify(e) })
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
			wanted, err := wants(ctx, tx, n, e)
			if err != nil {
				return err
			}
			if !wanted {
				continue
			}
			d, err := s.newDelivery(ctx, tx, e.Run, e.Schedule, n)
			if err != nil {
				return err
			}
			deliveries = append(deliveries, d)
		}
	}
	return s.create(ctx, tx, deliveries...)
}

// wants reports whether a notification is for a run. One for failures also takes a watch's alarm and its recovery,
// and one that pages takes whatever ends its incident.
func wants(ctx context.Context, tx *db.Tx, n *ent.Notification, e run.Ended) (bool, error) {
	r := e.Run
	alarm := target.MetaOf(r).Alarm
	recovered := e.Schedule.Alarm && r.Status == entrun.StatusCOMPLETED
	switch {
	case r.ReasonCode != target.Quiet && (applies(n.SendWhen, r.Status) || alarm || recovered):
		return true, nil
	case !kinds[entchannel.Kind(n.Kind)].Pages || r.Status != entrun.StatusCOMPLETED || alarm:
		return false, nil
	case r.ParentID == "":
		return e.Schedule.FailureStreak > 0, nil
	}
	before, err := partBefore(ctx, tx, r, entrun.StatusCOMPLETED, entrun.StatusFAILED)
	return before != nil && before.Status == entrun.StatusFAILED, err
}

// partBefore is the latest other part of the same name that ended with one of the statuses, or nil.
func partBefore(ctx context.Context, tx *db.Tx, r *ent.Run, statuses ...entrun.Status) (*ent.Run, error) {
	samePart := entrun.And(entrun.ScheduleID(r.ScheduleID), entrun.PartName(r.PartName), entrun.ParentIDNEQ(""))
	return db.OrNil(tx.Run.Query().
		Where(samePart, entrun.ScheduledAtLTE(r.ScheduledAt), entrun.IDNEQ(r.ID), entrun.StatusIn(statuses...)).
		Order(ent.Desc(entrun.FieldScheduledAt, entrun.FieldID)).
		First(ctx))
}

func bySchedule(all []*ent.Notification) map[string][]*ent.Notification {
	grouped := map[string][]*ent.Notification{}
	for _, n := range all {
		grouped[n.ScheduleID] = append(grouped[n.ScheduleID], n)
	}
	return grouped
}

func (s *Service) newDelivery(ctx context.Context, tx *db.Tx, r *ent.Run, of *ent.Schedule, n *ent.Notification) (*ent.DeliveryCreate, error) {
	now := time.Now()
	// What is wrong with the addresses fails the attempt, where it is reported.
	listed, err := s.recipientsOf(tx.Context(ctx), tx.Client, of, r, n)
	if err != nil && apperr.As(err) == nil {
		return nil, err
	}
	to, err := subscribed(ctx, tx.Conn, of.ID, listed)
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
	if len(to) == 0 && len(listed) > 0 {
		return suppressed(reasonUnsubscribed)
	}
	if of.FigureCheck == entschedule.FigureCheckHOLD && r.FiguresTraced < r.FigureCount {
		held, _ := suppressed(reasonHeld)
		return held, alert.Raise(ctx, tx, alert.Alert{
			UserID: of.OwnerID, Kind: alert.MessageHeld, Key: heldKey(r.ID), ScheduleID: of.ID, RunID: r.ID, Subject: of.Name,
			Detail: i18n.Say("Not found in the data: %s", target.MetaOf(r).Untraced),
		})
	}
	if n.SendWhen == notification.SendWhenCHANGE {
		changed, err := noteChange(ctx, tx, r, n)
		if err != nil {
			return nil, err
		}
		if !changed {
			return suppressed(reasonUnchanged)
		}
	}
	line := lineOf(of.ID, r.PartName, s.laneName(n.ChannelID, n.URLSealed))
	d.SetLine(line).SetDueAt(now)
	if !n.RespectQuietHours {
		return d, nil
	}
	until, err := alert.QuietUntil(ctx, tx.Client, of.OwnerID, now)
	if err != nil || !until.After(now) {
		return d, err
	}
	d.SetLine(line + quietLine).SetDueAt(until)
	if r.ParentID != "" {
		// A part waits too, but a digest would show its rows to others.
		return d.SetQueuedAt(until), nil
	}
	return d.SetReasonCode(reasonQuietHours), nil
}

func heldKey(runID string) string { return "held:" + runID }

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

// decode reads JSON and keeps its numbers as they are written.
func decode(data []byte, into any) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	return decoder.Decode(into)
}
