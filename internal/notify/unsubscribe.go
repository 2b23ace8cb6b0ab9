package notify

import (
	"context"
	_ "embed"
	"encoding/base64"
	"html/template"
	"net/http"
	"slices"
	"strings"
	"time"

	"entgo.io/ent/dialect/sql"
	"github.com/samber/lo"

	"belfry/ent"
	"belfry/ent/unsubscription"
	"belfry/ent/user"
	"belfry/internal/access"
	"belfry/internal/alert"
	"belfry/internal/api/loader"
	"belfry/internal/channel"
	"belfry/internal/db"
	"belfry/internal/i18n"
	"belfry/internal/id"
	"belfry/internal/run"
	"belfry/internal/target"
	"belfry/internal/web"
)

// UnsubscribeRoute is the path that ServeUnsubscribe answers, for GET and POST.
const UnsubscribeRoute = "/unsubscribe/{schedule}/{address}/{signature}"

const maxUnsubscribeForm = 4 << 10

// hasNoAccount is the SQL condition on an unsubscription that keeps it in force.
const hasNoAccount = "NOT EXISTS (SELECT 1 FROM users WHERE email = address)"

// subscribed leaves out those who have unsubscribed from a schedule.
func subscribed(ctx context.Context, c db.Conn, scheduleID string, addresses []string) ([]string, error) {
	if len(addresses) == 0 {
		return addresses, nil
	}
	gone, err := c.Strings(ctx, "SELECT address FROM unsubscriptions WHERE schedule_id = $1 AND "+hasNoAccount, scheduleID)
	return lo.Reject(addresses, func(address string, _ int) bool { return slices.Contains(gone, strings.ToLower(address)) }), err
}

// introduce tells the recipients who have no account whose mail this is, and how to end it.
func (s *Service) introduce(ctx context.Context, m *channel.Message, of *ent.Schedule) error {
	addresses := lo.Map(m.Recipients, func(to string, _ int) string { return strings.ToLower(to) })
	known, err := s.DB.Read.User.Query().Where(user.Or(user.ID(of.OwnerID), user.EmailIn(addresses...))).All(ctx)
	if owner, found := lo.Find(known, func(u *ent.User) bool { return u.ID == of.OwnerID }); found {
		m.SetUpBy = owner.Name + " (" + owner.Email + ")"
	}
	m.Unsubscribe = map[string]string{}
	for _, to := range m.Recipients {
		if !slices.ContainsFunc(known, func(u *ent.User) bool { return strings.EqualFold(u.Email, to) }) {
			signed := of.ID + "/" + base64.RawURLEncoding.EncodeToString([]byte(strings.ToLower(to)))
			m.Unsubscribe[to] = s.Config.PublicURL + "/unsubscribe/" + signed + "/" + s.Box.Sign(unsubscribePurpose, signed)
		}
	}
	return err
}

// Unsubscribed lists who gets no more of a schedule's mail, the latest first. It is empty for anyone but the owner
// and the admins, since the addresses may come from a private source.
func (s *Service) Unsubscribed(ctx context.Context, of *ent.Schedule) ([]*ent.Unsubscription, error) {
	if !access.Manages(ctx, of.OwnerID) {
		return nil, nil
	}
	scheduleOf := func(u *ent.Unsubscription) string { return u.ScheduleID }
	return loader.Many(ctx, "unsubscriptions", of.ID, scheduleOf, func(ctx context.Context, ids []string) ([]*ent.Unsubscription, error) {
		// Whoever has got an account since gets the mail again.
		inForce := func(q *sql.Selector) { q.Where(sql.ExprP(hasNoAccount)) }
		return s.DB.Read.Unsubscription.Query().Where(unsubscription.ScheduleIDIn(ids...), inForce).
			Order(ent.Desc(unsubscription.FieldCreatedAt)).All(access.System(ctx))
	})
}

func unsubscribedKey(of *ent.Schedule, address string) string {
	return "unsubscribed:" + id.Hash("uns", of.ID, address)
}

// unsubscribe ends a schedule's mail to an address. The first time, the schedule's owner is told.
func (s *Service) unsubscribe(ctx context.Context, of *ent.Schedule, address string) error {
	return s.DB.Tx(ctx, func(tx *db.Tx) error {
		added, err := tx.Exec(ctx, `INSERT INTO unsubscriptions (id, schedule_id, address, created_at)
			VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING`, id.New("uns"), of.ID, address, time.Now())
		if added == 0 {
			return err
		}
		tx.Publish(run.ScheduleChanged(of.ID))
		return alert.Raise(ctx, tx, alert.Alert{
			UserID: of.OwnerID, Kind: alert.Unsubscribed, Key: unsubscribedKey(of, address),
			ScheduleID: of.ID, Subject: of.Name, Detail: i18n.Say("%s gets no more of this mail.", address),
		})
	})
}

// resubscribe lets a schedule's mail go to an address again.
func (s *Service) resubscribe(ctx context.Context, of *ent.Schedule, address string) error {
	return s.DB.Tx(ctx, func(tx *db.Tx) error {
		removed, err := tx.Exec(ctx, "DELETE FROM unsubscriptions WHERE schedule_id = $1 AND address = $2", of.ID, address)
		if removed == 0 {
			return err
		}
		tx.Publish(run.ScheduleChanged(of.ID))
		return alert.Resolve(ctx, tx, unsubscribedKey(of, address))
	})
}

//go:embed unsubscribe.html
var subscriptionHTML string

var subscriptionTemplate = template.Must(template.New("").Parse(subscriptionHTML))

// subscriptionPage is what subscriptionTemplate shows.
type subscriptionPage struct {
	Language, Schedule, Text, Button string
	// Resubscribes says that the button asks for the mail again.
	Resubscribes bool
}

// ServeUnsubscribe shows whether an address gets a schedule's mail. Only a POST changes that, since mail servers open links.
// Any POST but that of the page's own button to subscribe again unsubscribes, as a mail program's does (RFC 8058).
func (s *Service) ServeUnsubscribe(w http.ResponseWriter, r *http.Request) {
	ctx := access.System(r.Context())
	decoded, _ := base64.RawURLEncoding.DecodeString(r.PathValue("address"))
	of, err := access.ForRead(ctx, "schedule", s.DB.Read.Schedule.Get, r.PathValue("schedule"))
	if err != nil || !s.Box.Verify(unsubscribePurpose, of.ID+"/"+r.PathValue("address"), r.PathValue("signature")) {
		http.NotFound(w, r)
		return
	}
	address := string(decoded)
	r.Body = http.MaxBytesReader(w, r.Body, maxUnsubscribeForm)
	var isGone bool
	text := i18n.Say("Stop the mail “%s” to %s?", of.Name, address)
	switch {
	case r.Method != http.MethodPost:
		isGone, err = s.DB.Read.Unsubscription.Query().Where(unsubscription.ScheduleID(of.ID), unsubscription.Address(address)).Exist(ctx)
	case r.PostFormValue("subscribe") != "":
		text = i18n.Say("%s gets this mail again.", address)
		err = s.resubscribe(ctx, of, address)
	default:
		isGone = true
		err = s.unsubscribe(ctx, of, address)
	}
	if err != nil {
		web.Error(w, err)
		return
	}
	button := i18n.Say("Unsubscribe")
	if isGone {
		text = i18n.Say("%s gets no more of this mail.", address)
		button = i18n.Say("Subscribe again")
	}
	language := target.Language(of)
	page := subscriptionPage{Language: language, Schedule: of.Name, Text: text.In(language), Button: button.In(language), Resubscribes: isGone}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Content-Security-Policy", "default-src 'none'; style-src 'unsafe-inline'; form-action 'self'; frame-ancestors 'none'")
	w.Header().Set("Cache-Control", "no-store")
	_ = subscriptionTemplate.Execute(w, page) // the caller has gone
}
