package variable

import (
	"cmp"
	"context"
	"net"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/samber/lo"

	"belfry/ent"
	entvariable "belfry/ent/variable"
	"belfry/internal/access"
	"belfry/internal/apperr"
	"belfry/internal/db"
	"belfry/internal/i18n"
	"belfry/internal/oauth"
	"belfry/internal/private"
	"belfry/internal/secret"
	"belfry/internal/target"
	"belfry/internal/tmpl"
)

// Refused is the reason code of a run that may not have a secret where it asks for it.
const Refused = "secret_refused"

// Lookup returns what finds, by name, the plain variables that someone may read. It reads them when first asked.
// One that cannot be read is missing.
func Lookup(ctx context.Context, d *db.DB, v *access.Viewer) func(name string) (string, bool) {
	all := sync.OnceValue(func() map[string]string {
		if v == nil {
			return nil
		}
		ctx := access.As(ctx, v)
		values, _ := db.Once(ctx, d, "variables "+access.Rights(ctx), func(ctx context.Context) (map[string]string, error) {
			rows, err := d.Read.Variable.Query().Where(entvariable.Secret(false)).All(ctx)
			return lo.Associate(rows, func(row *ent.Variable) (string, string) { return row.Name, row.Plain }), err
		})
		return values
	})
	return func(name string) (string, bool) {
		value, ok := all()[name]
		return value, ok
	}
}

// OfOwner is Lookup for the owner of a schedule.
func OfOwner(ctx context.Context, d *db.DB, s *ent.Schedule) func(name string) (string, bool) {
	return func(name string) (string, bool) {
		owners, _ := access.Viewers(ctx, d.Read, s.OwnerID)
		return Lookup(ctx, d, owners[s.OwnerID])(name)
	}
}

// Secrets are values by name.
type Secrets map[string]string

// Masker hides them in what a service answers.
func (s Secrets) Masker() secret.Masker { return secret.NewMasker(lo.Values(s)...) }

// ForRequest returns the secrets that a request's address and other templates name, if each may go to its host.
// holderID is the schedule or the flow that has the templates. Outside a run, a is nil.
func (s *Service) ForRequest(ctx context.Context, a *target.Attempt, holderID, address string, others ...string) (Secrets, error) {
	names := tmpl.Below("secrets", append(others, address)...)
	if len(names) == 0 {
		return nil, nil
	}
	// With its variables left empty, an address whose host is one has none.
	to, _ := url.Parse(strings.TrimSpace(tmpl.Render(address, &tmpl.Vars{})))
	to = cmp.Or(to, &url.URL{})
	host, port := strings.ToLower(to.Hostname()), cmp.Or(to.Port(), lo.Ternary(to.Scheme == "https", "443", "80"))
	if a != nil {
		if err := private.UseSecrets(ctx, a, holderID, i18n.Say("The secrets")); err != nil {
			return nil, err
		}
	}
	return s.open(ctx, names, true, func(row *ent.Variable) error {
		if slices.ContainsFunc(row.Hosts, func(h string) bool { return strings.Trim(h, "[]") == host || h == net.JoinHostPort(host, port) }) {
			return nil
		}
		return target.Fail(Refused, "The secret %s may not be sent to %s. Its owner can add that host.", row.Name, to.Host)
	})
}

// ForScript returns secrets that allow a script. Without renew it calls nobody, and so may be in a transaction.
func (s *Service) ForScript(ctx context.Context, script *ent.Script, names []string, renew bool) (Secrets, error) {
	return s.open(ctx, names, renew, func(row *ent.Variable) error {
		if slices.Contains(row.ScriptIds, script.ID) {
			return nil
		}
		return target.Fail(Refused, "The secret %s may not be given to the script %s. Its owner can allow that.", row.Name, script.Name)
	})
}

// ForCommand returns secrets of the admin who registered a command.
func (s *Service) ForCommand(ctx context.Context, ownerID string, names []string) (Secrets, error) {
	return s.open(access.System(ctx), names, true, func(row *ent.Variable) error {
		if row.OwnerID == ownerID {
			return nil
		}
		return target.Fail(Refused, "The secret %s does not belong to the owner of the command.", row.Name)
	})
}

// Current returns the present values of those secrets that have one. It asks for no rights, so they are only for masking.
func (s *Service) Current(ctx context.Context, names []string) (Secrets, error) {
	if len(names) == 0 {
		return nil, nil
	}
	rows, err := s.DB.Read.Variable.Query().Where(entvariable.NameIn(names...), entvariable.Secret(true)).All(access.System(ctx))
	if err != nil {
		return nil, err
	}
	secrets := Secrets{}
	for _, row := range rows {
		secrets[row.Name], _ = s.valueOf(ctx, row, false) // a lapsed sign-in has no value
	}
	return secrets, nil
}

func (s *Service) open(ctx context.Context, names []string, renew bool, allows func(*ent.Variable) error) (Secrets, error) {
	secrets := Secrets{}
	for _, name := range names {
		row, err := s.DB.Read.Variable.Query().Where(entvariable.Name(name), entvariable.Secret(true)).Only(ctx)
		if ent.IsNotFound(err) {
			return nil, target.Fail(target.InvalidConfig, "{{%s}} has no value, or is not shared with the schedule's owner.", "secrets."+name)
		} else if err != nil {
			return nil, err
		}
		if err := allows(row); err != nil {
			return nil, err
		}
		if secrets[name], err = s.valueOf(ctx, row, renew); err != nil {
			return nil, err
		}
	}
	return secrets, nil
}

func (s *Service) valueOf(ctx context.Context, row *ent.Variable, renew bool) (string, error) {
	if Client(row) == nil {
		value, err := s.Box.Open(row.ValueSealed)
		return string(value), err
	}
	holder := oauth.Holder{ID: row.ID, Name: row.Name, OwnerID: row.OwnerID}
	grant, err := s.grantOf(ctx, row)
	if err == nil && renew && grant.Config.Endpoint.AuthURL == "" {
		err = s.SignIns.Ensure(ctx, holder, grant)
	}
	if err != nil {
		return "", err
	}
	token, err := s.SignIns.Token(ctx, holder, renew)
	if err == nil && token == "" {
		err = target.Fail(oauth.Lapsed, "Nobody has signed in for %s yet.", row.Name)
	}
	return token, err
}

// Whole returns the name of the secret that a template consists of, or nothing.
func Whole(template string) string {
	if names := tmpl.Below("secrets", template); len(tmpl.Names(template)) == 1 && strings.TrimSpace(tmpl.Render(template, &tmpl.Vars{})) == "" {
		return strings.Join(names, "")
	}
	return ""
}

// CheckInput refuses a script's input that has a secret beside other text.
func CheckInput(field, template string) error {
	if len(tmpl.Below("secrets", template)) > 0 && Whole(template) == "" {
		return apperr.Invalid(field, "a secret must be the whole value of an input")
	}
	return nil
}
