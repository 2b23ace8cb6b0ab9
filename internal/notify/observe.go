package notify

import (
	"bytes"
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/samber/lo"

	"belfry/ent"
	"belfry/ent/delivery"
	"belfry/ent/notification"
	entrun "belfry/ent/run"
	entschedule "belfry/ent/schedule"
	"belfry/internal/alert"
	"belfry/internal/apperr"
	"belfry/internal/db"
	"belfry/internal/figure"
	"belfry/internal/maintenance"
	"belfry/internal/run"
	"belfry/internal/target"
)

// Why a delivery is suppressed, held or repeated. They are part of the API, as are target.NothingToReport and those of package run.
const (
	reasonUnchanged  = "unchanged"
	reasonQuietHours = "quiet_hours"
	reasonInDigest   = "in_digest"
	reasonStillOpen  = "still_open"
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
	var windows maintenance.Set
	if slices.ContainsFunc(ended, func(e run.Ended) bool { return isFailure(e.Run) }) {
		windows, err = maintenance.Pinned(ctx, tx)
		if err != nil {
			return err
		}
	}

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
			silent, err := silenced(ctx, tx, windows, n, e)
			if err != nil {
				return err
			}
			d, err := s.newDelivery(ctx, tx, e.Run, e.Schedule, n, silent)
			if err != nil {
				return err
			}
			deliveries = append(deliveries, d)
		}
	}
	return s.create(ctx, tx, deliveries...)
}

// wants reports whether a notification is for a run. One for failures also takes a watch's alarm and its recovery,
// and one that pages takes whatever ends its incident. A look aside is only a result, which pages nobody and ends nothing.
func wants(ctx context.Context, tx *db.Tx, n *ent.Notification, e run.Ended) (bool, error) {
	r := e.Run
	if run.LookedAside(r) {
		hasResult := r.Status == entrun.StatusCOMPLETED && r.ReasonCode != target.Quiet
		return hasResult && applies(n.SendWhen, r.Status) && !pages(n.Kind), nil
	}
	alarm := target.MetaOf(r).Alarm
	recovered := e.Schedule.Alarm && r.Status == entrun.StatusCOMPLETED
	switch {
	case r.ReasonCode != target.Quiet && (applies(n.SendWhen, r.Status) || alarm || recovered):
		return true, nil
	case !pages(n.Kind) || r.Status != entrun.StatusCOMPLETED || alarm:
		return false, nil
	}
	return incidentIsOpen(ctx, tx, n.ChannelID, r)
}

func bySchedule(all []*ent.Notification) map[string][]*ent.Notification {
	grouped := map[string][]*ent.Notification{}
	for _, n := range all {
		grouped[n.ScheduleID] = append(grouped[n.ScheduleID], n)
	}
	return grouped
}

// newDelivery makes a notification's delivery of a run. With silent, maintenance keeps it back.
func (s *Service) newDelivery(
	ctx context.Context, tx *db.Tx, r *ent.Run, of *ent.Schedule, n *ent.Notification, silent bool,
) (*ent.DeliveryCreate, error) {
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

	if silent {
		return suppressed(run.ReasonMaintenance)
	}
	if r.ReasonCode == target.NothingToReport {
		return suppressed(target.NothingToReport)
	}
	if len(to) == 0 && len(listed) > 0 {
		return suppressed(reasonUnsubscribed)
	}
	if of.FigureCheck == entschedule.FigureCheckHOLD && r.FiguresTraced < r.FigureCount {
		held, _ := suppressed(run.ReasonHeld)
		return held, raiseHold(ctx, tx, r, of)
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
	until := now
	if n.RespectQuietHours {
		until, err = alert.QuietUntil(ctx, tx.Client, of.OwnerID, now)
		if err != nil {
			return nil, err
		}
	}
	waits := until.After(now)
	if err := noteIncident(ctx, tx, n, r, waits); err != nil {
		return nil, err
	}
	line := lineOf(of.ID, run.RowKey(r), s.laneName(n.ChannelID, n.URLSealed))
	if !waits {
		return d.SetLine(lo.Ternary(pages(n.Kind), pagerLine(n.ChannelID), line)).SetDueAt(now), nil
	}
	d.SetLine(line + quietLine).SetDueAt(until)
	if r.ParentID != "" {
		// A part waits too, but a digest would show its rows to others.
		return d.SetQueuedAt(until), nil
	}
	return d.SetReasonCode(reasonQuietHours), nil
}

// raiseHold tells a schedule's owner that the messages of a run are held. For a part of an audience, it names the row.
func raiseHold(ctx context.Context, tx *db.Tx, r *ent.Run, of *ent.Schedule) error {
	figures, err := run.Figures(r)
	if err != nil {
		return err
	}
	subject := of.Name
	detail := figure.Warning(figures)
	switch {
	case r.PartName != "" && r.Private:
		// An alert's subject also goes to its routes, and the detail of a private run does not.
		detail = alert.OfRow(r, detail)
	case r.PartName != "":
		subject += " (" + r.PartName + ")"
	}
	return alert.Raise(ctx, tx, alert.Alert{
		UserID: of.OwnerID, Kind: alert.MessageHeld, Key: heldKey(r.ID), ScheduleID: of.ID, RunID: r.ID, Subject: subject, Detail: detail,
	})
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
