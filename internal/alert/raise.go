// Package alert tells people about failures that nobody would notice otherwise: in the app, by mail and through routes.
package alert

import (
	"context"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/samber/lo"

	"belfry/ent"
	entalert "belfry/ent/alert"
	"belfry/ent/predicate"
	"belfry/ent/user"
	"belfry/internal/access"
	"belfry/internal/db"
	"belfry/internal/db/live"
	"belfry/internal/i18n"
	"belfry/internal/tmpl"
)

// The kinds of alert.
const (
	Missed         = entalert.KindMISSED
	DeadLetter     = entalert.KindDEAD_LETTER
	DeliveryFailed = entalert.KindDELIVERY_FAILED
	Budget         = entalert.KindBUDGET
	Approval       = entalert.KindAPPROVAL
	RunFailed      = entalert.KindRUN_FAILED
	DeviceOffline  = entalert.KindDEVICE_OFFLINE
	FreeModels     = entalert.KindFREE_MODELS
	UserGone       = entalert.KindUSER_GONE
	ChannelGone    = entalert.KindCHANNEL_GONE
	MessageHeld    = entalert.KindMESSAGE_HELD
	Unsubscribed   = entalert.KindUNSUBSCRIBED
	WatchAlarm     = entalert.KindWATCH_ALARM
	SignInLapsed   = entalert.KindSIGN_IN_LAPSED
	RouteEnded     = entalert.KindROUTE_ENDED
	WebhookEnded   = entalert.KindWEBHOOK_ENDED
	FigureFlagged  = entalert.KindFIGURE_FLAGGED
	MailRefused    = entalert.KindMAIL_REFUSED
)

const (
	// topic has the id of the user whose inbox changed, as both id and parent.
	topic     = "inbox"
	maxDetail = 500
	batchSize = 500
)

// Alert is something to tell a user.
type Alert struct {
	// UserID is who is told. When it is empty, or that user is disabled, every admin is.
	UserID string
	Kind   entalert.Kind
	// Key groups repeats: while a user has an unresolved alert with this key, it is counted up and no mail goes.
	Key               string
	ScheduleID, RunID string
	// Subject names the schedule or budget, and Detail gives the cause in a sentence.
	Subject string
	Detail  i18n.Text
	// Occurrences is 1 when zero.
	Occurrences int
}

// address identifies an open alert: a user has at most one with each key.
type address struct{ userID, key string }

// Raise puts alerts into inboxes. It needs no rights.
func Raise(ctx context.Context, tx *db.Tx, alerts ...Alert) error {
	ctx = access.System(ctx)
	// The lock keeps two transactions from opening the same alert. Several alerts at once come only
	// from the engine, which has already locked their schedules.
	if len(alerts) == 1 {
		if err := tx.LockName(ctx, "alert "+alerts[0].Key); err != nil {
			return err
		}
	}
	for batch := range slices.Chunk(alerts, batchSize) {
		addressed, err := addressAll(ctx, tx, batch)
		if err != nil {
			return err
		}
		if err := store(ctx, tx, addressed); err != nil {
			return err
		}
	}
	return nil
}

// addressAll gives each alert to its user or to the admins, and merges repeats.
func addressAll(ctx context.Context, tx *db.Tx, alerts []Alert) (map[address]Alert, error) {
	ids := make([]string, len(alerts))
	for i, a := range alerts {
		ids[i] = a.UserID
	}
	users, err := tx.User.Query().Where(user.Disabled(false), user.Or(user.IDIn(ids...), user.Admin(true))).All(ctx)
	if err != nil {
		return nil, err
	}
	var admins []string
	enabled := map[string]bool{}
	for _, u := range users {
		enabled[u.ID] = true
		if u.Admin {
			admins = append(admins, u.ID)
		}
	}
	addressed := map[address]Alert{}
	for _, a := range alerts {
		recipients := admins
		if enabled[a.UserID] {
			recipients = []string{a.UserID}
		}
		count := max(a.Occurrences, 1)
		a.Detail = a.Detail.Map(brief)
		for _, userID := range recipients {
			to := address{userID, a.Key}
			a.Occurrences = addressed[to].Occurrences + count
			addressed[to] = a
		}
	}
	return addressed, nil
}

// brief shortens a long or multi-line text to one line. Any other text is returned as it is, because
// it may be a part of a sentence, where its leading and trailing spaces matter.
func brief(text string) string {
	if utf8.RuneCountInString(text) <= maxDetail && !strings.ContainsFunc(text, unicode.IsControl) {
		return text
	}
	return tmpl.OneLine(text, maxDetail)
}

// store counts up the alerts that are already open, and inserts the others.
func store(ctx context.Context, tx *db.Tx, alerts map[address]Alert) error {
	var keys []string
	for to := range alerts {
		keys = append(keys, to.key)
		changed(tx, to.userID)
	}
	open, err := tx.Alert.Query().Where(entalert.KeyIn(keys...), entalert.ResolvedAtIsNil()).All(ctx)
	if err != nil {
		return err
	}
	var repeats db.Rows
	for _, row := range open {
		to := address{row.UserID, row.Key}
		if a, ok := alerts[to]; ok {
			repeats.Add(row.ID, a.Occurrences, a.RunID, a.Subject, a.Detail)
			delete(alerts, to)
		}
	}
	if len(repeats) > 0 {
		if _, err := tx.Exec(ctx, `UPDATE alerts SET occurrences = alerts.occurrences + r.more, run_id = r.run,
			subject = r.name, detail = r.words, last_at = $2
			FROM `+tx.Table("$1", "alert text", "more bigint", "run text", "name text", "words text")+` AS r
			WHERE alerts.id = r.alert`, repeats, time.Now()); err != nil {
			return err
		}
	}
	if len(alerts) == 0 {
		return nil
	}
	held, err := inMaintenance(ctx, tx, lo.Values(alerts))
	if err != nil {
		return err
	}
	var rows []*ent.AlertCreate
	for to, a := range alerts {
		row := tx.Alert.Create().
			SetUserID(to.userID).SetKind(a.Kind).SetKey(a.Key).
			SetScheduleID(a.ScheduleID).SetRunID(a.RunID).
			SetSubject(a.Subject).SetDetail(a.Detail).SetOccurrences(a.Occurrences).
			SetRouteDue(true).SetInMaintenance(held[a.Key])
		rows = append(rows, row)
	}
	for batch := range slices.Chunk(rows, batchSize) {
		if err := tx.Alert.CreateBulk(batch...).Exec(ctx); err != nil {
			return err
		}
	}
	return nil
}

// Resolve closes alerts that need nobody any more, such as a decided approval's. Nobody is told.
func Resolve(ctx context.Context, tx *db.Tx, keys ...string) error {
	return end(ctx, tx, closed, entalert.KeyIn(keys...))
}

// Conclude is Resolve for a matter that a person has decided. The alert then says how.
func Conclude(ctx context.Context, tx *db.Tx, key string, outcome i18n.Text) error {
	ctx = access.System(ctx)
	open, err := tx.Alert.Query().Where(entalert.Key(key), entalert.ResolvedAtIsNil()).All(ctx)
	if err != nil {
		return err
	}
	for _, row := range open {
		detail := i18n.Join([]i18n.Text{outcome, row.Detail}, " · ")
		if err := tx.Alert.UpdateOne(row).SetDetail(detail).Exec(ctx); err != nil {
			return err
		}
	}
	return Resolve(ctx, tx, key)
}

// ResolveSchedule is Resolve for all the alerts of a schedule.
func ResolveSchedule(ctx context.Context, tx *db.Tx, scheduleID string) error {
	return end(ctx, tx, closed, entalert.ScheduleID(scheduleID))
}

// Recover closes alerts whose cause went away, and tells their users so.
func Recover(ctx context.Context, tx *db.Tx, keys ...string) error {
	return end(ctx, tx, recovered, entalert.KeyIn(keys...))
}

// ending is how an alert is resolved.
type ending struct {
	// recovered says that the cause went away.
	recovered bool
	// tell marks the alert as unread again, and mails it.
	tell bool
}

var (
	closed    = ending{}
	recovered = ending{recovered: true, tell: true}
	// alsoRecovered is for an alert that recovers together with another, so that the user is told only once.
	alsoRecovered = ending{recovered: true}
)

// end resolves the open alerts that match.
func end(ctx context.Context, tx *db.Tx, how ending, which ...predicate.Alert) error {
	ctx = access.System(ctx)
	which = append(which, entalert.ResolvedAtIsNil())
	users, err := tx.Alert.Query().Where(which...).Unique(true).Select(entalert.FieldUserID).Strings(ctx)
	if err != nil || len(users) == 0 {
		return err
	}
	for _, userID := range users {
		changed(tx, userID)
	}
	now := time.Now()
	return tx.Alert.Update().Where(which...).
		SetResolvedAt(now).SetLastAt(now).SetRecovered(how.recovered).
		SetRead(!how.tell).SetMailDue(how.tell).SetRouteDue(true).
		Exec(ctx)
}

func changed(tx *db.Tx, userID string) {
	tx.Publish(live.Change{Topic: topic, ID: userID, Parent: userID})
}
