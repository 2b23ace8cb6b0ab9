// Package alert tells people of what would otherwise fail in silence: in the app, and by mail.
package alert

import (
	"context"
	"slices"
	"strings"
	"time"
	"unicode"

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

type address struct{ userID, key string }

// Raise puts alerts into inboxes. It needs no rights.
func Raise(ctx context.Context, tx *db.Tx, alerts ...Alert) error {
	ctx = access.System(ctx)
	// A batch comes from the engine, which has locked the schedules that its keys name.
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
	var admins []string
	present := map[string]bool{}
	for _, u := range users {
		if present[u.ID] = true; u.Admin {
			admins = append(admins, u.ID)
		}
	}
	addressed := map[address]Alert{}
	for _, a := range alerts {
		told, count := admins, max(a.Occurrences, 1)
		if present[a.UserID] {
			told = []string{a.UserID}
		}
		a.Detail = a.Detail.Map(brief)
		for _, userID := range told {
			to := address{userID, a.Key}
			a.Occurrences = addressed[to].Occurrences + count
			addressed[to] = a
		}
	}
	return addressed, err
}

// brief makes one short line of a text that is long or has several. Any other keeps its blanks, since it may stand between two sentences.
func brief(text string) string {
	if len(text) <= maxDetail && !strings.ContainsFunc(text, unicode.IsControl) {
		return text
	}
	return tmpl.OneLine(text, maxDetail)
}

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
	var rows []*ent.AlertCreate
	for to, a := range alerts {
		rows = append(rows, tx.Alert.Create().SetUserID(to.userID).SetKind(a.Kind).SetKey(a.Key).SetScheduleID(a.ScheduleID).
			SetRunID(a.RunID).SetSubject(a.Subject).SetDetail(a.Detail).SetOccurrences(a.Occurrences).SetRouteDue(true))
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

// ResolveSchedule is Resolve for all the alerts of a schedule.
func ResolveSchedule(ctx context.Context, tx *db.Tx, scheduleID string) error {
	return end(ctx, tx, closed, entalert.ScheduleID(scheduleID))
}

// Recover closes alerts whose cause went away, and tells of that once.
func Recover(ctx context.Context, tx *db.Tx, keys ...string) error {
	return end(ctx, tx, recovered, entalert.KeyIn(keys...))
}

// ending is how an alert is resolved.
type ending struct{ worked, tell bool }

var (
	closed    = ending{}
	recovered = ending{worked: true, tell: true}
	// alsoRecovered is for an alert whose recovery another one tells.
	alsoRecovered = ending{worked: true}
)

func end(ctx context.Context, tx *db.Tx, how ending, which ...predicate.Alert) error {
	ctx, which = access.System(ctx), append(which, entalert.ResolvedAtIsNil())
	users, err := tx.Alert.Query().Where(which...).Unique(true).Select(entalert.FieldUserID).Strings(ctx)
	if err != nil || len(users) == 0 {
		return err
	}
	for _, userID := range users {
		changed(tx, userID)
	}
	now := time.Now()
	return tx.Alert.Update().Where(which...).SetResolvedAt(now).SetLastAt(now).SetRecovered(how.worked).SetRead(!how.tell).SetMailDue(how.tell).SetRouteDue(true).Exec(ctx)
}

func changed(tx *db.Tx, userID string) {
	tx.Publish(live.Change{Topic: topic, ID: userID, Parent: userID})
}
