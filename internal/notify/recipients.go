package notify

import (
	"cmp"
	"context"
	"encoding/base64"
	"html/template"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/samber/lo"

	"belfry/ent"
	entchannel "belfry/ent/channel"
	"belfry/ent/user"
	"belfry/internal/access"
	"belfry/internal/alert"
	"belfry/internal/apperr"
	"belfry/internal/channel"
	"belfry/internal/channel/email"
	"belfry/internal/config/setting"
	"belfry/internal/db"
	"belfry/internal/i18n"
	"belfry/internal/id"
	"belfry/internal/report/audience"
	"belfry/internal/target"
	"belfry/internal/tmpl"
	"belfry/internal/variable"
	"belfry/internal/web"
)

// UnsubscribeRoute is the path that ServeUnsubscribe answers, for GET and POST.
const UnsubscribeRoute = "/unsubscribe/{schedule}/{address}/{signature}"

const (
	maxDomains         = 200
	unsubscribePurpose = "unsubscribe"
	reasonUnsubscribed = "unsubscribed"
)

// Domains are those that results may be mailed to; none stands for any.
func (s *Service) Domains(ctx context.Context) ([]string, error) {
	if _, err := access.User(ctx); err != nil {
		return nil, err
	}
	return setting.Get[[]string](ctx, s.DB.Read, setting.RecipientDomains, nil)
}

var validDomain = regexp.MustCompile(`^[\pL\pN-]+(\.[\pL\pN-]+)*$`)

// SetDomains is for admins.
func (s *Service) SetDomains(ctx context.Context, given []string) ([]string, error) {
	if _, err := access.Admin(ctx); err != nil {
		return nil, err
	}
	domains := lo.Compact(lo.UniqMap(given, func(domain string, _ int) string { return strings.ToLower(strings.Trim(domain, "@*. ")) }))
	if bad, found := lo.Find(domains, func(domain string) bool { return !validDomain.MatchString(domain) }); found {
		return nil, apperr.Invalid("domains", "%.80q is not a domain, such as example.com", bad)
	} else if len(domains) > maxDomains {
		return nil, apperr.Limit("domains", "has %d entries; the limit is %d", len(domains), maxDomains)
	}
	return domains, s.DB.Tx(ctx, func(tx *db.Tx) error { return setting.Put(ctx, tx, setting.RecipientDomains, domains) })
}

// allowed refuses an address outside the domains and those below them.
func allowed(ctx context.Context, c *ent.Client, addresses []string) error {
	if len(addresses) == 0 {
		return nil
	}
	domains, err := setting.Get[[]string](ctx, c, setting.RecipientDomains, nil)
	for _, address := range addresses {
		host := "." + strings.ToLower(address[strings.LastIndexByte(address, '@')+1:])
		if len(domains) > 0 && !slices.ContainsFunc(domains, func(domain string) bool { return strings.HasSuffix(host, "."+domain) }) {
			return apperr.Invalid("recipients", "%s is outside the domains that an admin allows: %s", address, strings.Join(domains, ", "))
		}
	}
	return err
}

// checkRecipients tidies the addresses of a notification, and keeps its templates as they are.
func (s *Service) checkRecipients(ctx context.Context, c *ent.Client, entries []string) ([]string, error) {
	templates, plain := lo.FilterReject(entries, func(entry string, _ int) bool { return len(tmpl.Names(entry)) > 0 })
	addresses, err := email.Recipients("recipients", plain)
	if slices.ContainsFunc(tmpl.Names(strings.Join(templates, "")), func(name string) bool { return !tmpl.Everywhere(name) }) {
		return nil, apperr.Invalid("recipients", "may have parameters and variables, but nothing that a run or an event chooses")
	}
	return append(addresses, templates...), cmp.Or(err, apperr.Text("recipients", strings.Join(templates, ""), maxSubject), allowed(ctx, c, addresses))
}

// recipientsOf returns the addresses of a notification's mail for a run. With none set, it goes to the owner,
// as does that of a run whose rows are not known. What is wrong with them is an apperr.Error.
func (s *Service) recipientsOf(ctx context.Context, c *ent.Client, of *ent.Schedule, r *ent.Run, n *ent.Notification) ([]string, error) {
	if n.Kind != string(entchannel.KindEMAIL) {
		return nil, nil
	}
	v := &tmpl.Vars{Params: r.Parameters, Named: variable.OfOwner(ctx, s.DB, of)}
	entries := n.Recipients
	if audience.Has(of) && r.ParentID == "" {
		entries = lo.Reject(entries, func(entry string, _ int) bool { return len(tmpl.Below("params", entry)) > 0 })
	}
	if len(entries) == 0 {
		return c.User.Query().Where(user.ID(of.OwnerID), user.Disabled(false)).Select(user.FieldEmail).Strings(ctx)
	}
	addresses, err := email.Recipients("recipients", lo.Map(entries, func(entry string, _ int) string { return tmpl.Render(entry, v) }))
	if err == nil && len(addresses) == 0 {
		err = apperr.Invalid("recipients", "must not be empty")
	}
	return addresses, cmp.Or(err, allowed(ctx, c, addresses))
}

// subscribed leaves out those who have unsubscribed from a schedule.
func subscribed(ctx context.Context, c db.Conn, scheduleID string, addresses []string) ([]string, error) {
	if len(addresses) == 0 {
		return addresses, nil
	}
	gone, err := c.Strings(ctx, "SELECT address FROM unsubscriptions WHERE schedule_id = $1 AND NOT EXISTS (SELECT 1 FROM users WHERE email = address)", scheduleID)
	return lo.Reject(addresses, func(address string, _ int) bool { return slices.Contains(gone, strings.ToLower(address)) }), err
}

// introduce tells the recipients who have no account whose mail this is, and how to end it.
func (s *Service) introduce(ctx context.Context, m *channel.Message, of *ent.Schedule) error {
	known, err := s.DB.Read.User.Query().Where(user.Or(user.ID(of.OwnerID), user.EmailIn(lo.Map(m.Recipients, func(to string, _ int) string { return strings.ToLower(to) })...))).All(ctx)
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

var unsubscribePage = template.Must(template.New("").Parse(`<!doctype html><html lang="{{.Language}}"><meta charset="utf-8"><meta name="viewport" content="width=device-width"><title>Belfry</title>
<main><p>{{.Text}}</p>{{with .Button}}<form method="post"><button>{{.}}</button></form>{{end}}</main>`))

// ServeUnsubscribe ends a schedule's mail to an address on a POST. A GET only asks, since mail servers open links.
func (s *Service) ServeUnsubscribe(w http.ResponseWriter, r *http.Request) {
	ctx := access.System(r.Context())
	decoded, _ := base64.RawURLEncoding.DecodeString(r.PathValue("address"))
	of, err := access.ForRead(ctx, "schedule", s.DB.Read.Schedule.Get, r.PathValue("schedule"))
	if err != nil || !s.Box.Verify(unsubscribePurpose, of.ID+"/"+r.PathValue("address"), r.PathValue("signature")) {
		http.NotFound(w, r)
		return
	}
	address, text, button := string(decoded), i18n.Say("Stop the mail “%s” to %s?", of.Name, decoded), i18n.Say("Unsubscribe")
	if r.Method == http.MethodPost {
		text, button = i18n.Say("%s gets no more of this mail.", address), ""
		if err := s.DB.Tx(ctx, func(tx *db.Tx) error {
			added, err := tx.Exec(ctx, "INSERT INTO unsubscriptions (id, schedule_id, address, created_at) VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING", id.New("uns"), of.ID, address, time.Now())
			if added == 0 {
				return err
			}
			return alert.Raise(ctx, tx, alert.Alert{UserID: of.OwnerID, Kind: alert.Unsubscribed, Key: "unsubscribed:" + id.Hash("uns", of.ID, address), ScheduleID: of.ID, Subject: of.Name, Detail: text})
		}); err != nil {
			web.Error(w, err)
			return
		}
	}
	language := target.Language(of)
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	_ = unsubscribePage.Execute(w, map[string]string{"Language": language, "Text": text.In(language), "Button": button.In(language)}) // the caller has gone
}
