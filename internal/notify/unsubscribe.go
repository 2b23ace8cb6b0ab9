package notify

import (
	"context"
	"encoding/base64"
	"html/template"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/samber/lo"

	"belfry/ent"
	"belfry/ent/user"
	"belfry/internal/access"
	"belfry/internal/alert"
	"belfry/internal/channel"
	"belfry/internal/db"
	"belfry/internal/i18n"
	"belfry/internal/id"
	"belfry/internal/target"
	"belfry/internal/web"
)

// UnsubscribeRoute is the path that ServeUnsubscribe answers, for GET and POST.
const UnsubscribeRoute = "/unsubscribe/{schedule}/{address}/{signature}"

// subscribed leaves out those who have unsubscribed from a schedule.
func subscribed(ctx context.Context, c db.Conn, scheduleID string, addresses []string) ([]string, error) {
	if len(addresses) == 0 {
		return addresses, nil
	}
	gone, err := c.Strings(ctx, `SELECT address FROM unsubscriptions
		WHERE schedule_id = $1 AND NOT EXISTS (SELECT 1 FROM users WHERE email = address)`, scheduleID)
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

var unsubscribePage = template.Must(template.New("").Parse(`<!doctype html><html lang="{{.Language}}"><meta charset="utf-8">` +
	`<meta name="viewport" content="width=device-width"><title>Belfry</title>
<main><p>{{.Text}}</p>{{with .Button}}<form method="post"><button>{{.}}</button></form>{{end}}</main>`))

// unsubscribe ends a schedule's mail to an address. The first time, the schedule's owner gets the notice.
func (s *Service) unsubscribe(ctx context.Context, of *ent.Schedule, address string, notice i18n.Text) error {
	return s.DB.Tx(ctx, func(tx *db.Tx) error {
		added, err := tx.Exec(ctx, `INSERT INTO unsubscriptions (id, schedule_id, address, created_at)
			VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING`, id.New("uns"), of.ID, address, time.Now())
		if added == 0 {
			return err
		}
		return alert.Raise(ctx, tx, alert.Alert{
			UserID: of.OwnerID, Kind: alert.Unsubscribed, Key: "unsubscribed:" + id.Hash("uns", of.ID, address),
			ScheduleID: of.ID, Subject: of.Name, Detail: notice,
		})
	})
}

// ServeUnsubscribe ends a schedule's mail to an address on a POST. A GET only asks, since mail servers open links.
func (s *Service) ServeUnsubscribe(w http.ResponseWriter, r *http.Request) {
	ctx := access.System(r.Context())
	decoded, _ := base64.RawURLEncoding.DecodeString(r.PathValue("address"))
	of, err := access.ForRead(ctx, "schedule", s.DB.Read.Schedule.Get, r.PathValue("schedule"))
	if err != nil || !s.Box.Verify(unsubscribePurpose, of.ID+"/"+r.PathValue("address"), r.PathValue("signature")) {
		http.NotFound(w, r)
		return
	}
	address := string(decoded)
	text := i18n.Say("Stop the mail “%s” to %s?", of.Name, decoded)
	button := i18n.Say("Unsubscribe")
	if r.Method == http.MethodPost {
		text = i18n.Say("%s gets no more of this mail.", address)
		button = ""
		if err := s.unsubscribe(ctx, of, address, text); err != nil {
			web.Error(w, err)
			return
		}
	}
	language := target.Language(of)
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	_ = unsubscribePage.Execute(w, map[string]string{"Language": language, "Text": text.In(language), "Button": button.In(language)}) // the caller has gone
}
