package notify

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/samber/lo"

	"belfry/ent"
	entchannel "belfry/ent/channel"
	"belfry/ent/user"
	"belfry/internal/access"
	"belfry/internal/apperr"
	"belfry/internal/channel/email"
	"belfry/internal/config/setting"
	"belfry/internal/db"
	"belfry/internal/run"
	"belfry/internal/tmpl"
	"belfry/internal/variable"
)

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
	if err != nil {
		return err
	}
	return within(domains, addresses)
}

func within(domains, addresses []string) error {
	for _, address := range addresses {
		host := "." + strings.ToLower(address[strings.LastIndexByte(address, '@')+1:])
		if len(domains) > 0 && !slices.ContainsFunc(domains, func(domain string) bool { return strings.HasSuffix(host, "."+domain) }) {
			return apperr.Invalid("recipients", "%s is outside the domains that an admin allows: %s", address, strings.Join(domains, ", "))
		}
	}
	return nil
}

// checkRecipients tidies the addresses of a notification, and keeps its templates as they are.
func (s *Service) checkRecipients(ctx context.Context, c *ent.Client, entries []string) ([]string, error) {
	templates, plain := lo.FilterReject(entries, func(entry string, _ int) bool { return len(tmpl.Names(entry)) > 0 })
	addresses, err := email.Recipients("recipients", plain)
	if slices.ContainsFunc(tmpl.Names(strings.Join(templates, "")), func(name string) bool { return !tmpl.Everywhere(name) }) {
		return nil, apperr.Invalid("recipients", "may have parameters and variables, but nothing that a run or an event chooses")
	}
	if err != nil {
		return nil, err
	}
	if err := apperr.Text("recipients", strings.Join(templates, ""), maxSubject); err != nil {
		return nil, err
	}
	return append(addresses, templates...), allowed(ctx, c, addresses)
}

// recipientsOf returns the addresses of a notification's mail for a run. With none set, it goes to the owner,
// as does that of a run whose rows are not known. What is wrong with them is an apperr.Error.
func (s *Service) recipientsOf(ctx context.Context, c *ent.Client, of *ent.Schedule, r *ent.Run, n *ent.Notification) ([]string, error) {
	if n.Kind != string(entchannel.KindEMAIL) {
		return nil, nil
	}
	v := &tmpl.Vars{Params: r.Parameters, Named: variable.OfOwner(ctx, s.DB, of)}
	entries := n.Recipients
	if run.HasAudience(of) && r.ParentID == "" {
		entries = lo.Reject(entries, readsParameter)
	}
	if len(entries) == 0 {
		return c.User.Query().Where(user.ID(of.OwnerID), user.Disabled(false)).Select(user.FieldEmail).Strings(ctx)
	}
	addresses, err := addressesIn(entries, v)
	if err != nil {
		return nil, err
	}
	if r.ParentID != "" {
		// A fixed recipient, such as an archive, must not hide that the row's own is missing.
		if _, err := addressesIn(lo.Filter(entries, readsParameter), v); err != nil {
			return nil, err
		}
	}
	return addresses, allowed(ctx, c, addresses)
}

func readsParameter(entry string, _ int) bool { return len(tmpl.Below("params", entry)) > 0 }

// addressesIn fills in some recipients. If there are any, they must give an address.
func addressesIn(entries []string, v *tmpl.Vars) ([]string, error) {
	addresses, err := email.Recipients("recipients", lo.Map(entries, func(entry string, _ int) string { return tmpl.Render(entry, v) }))
	if err == nil && len(addresses) == 0 && len(entries) > 0 {
		return nil, apperr.Invalid("recipients", "must not be empty")
	}
	return addresses, err
}
