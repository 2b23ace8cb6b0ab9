package variable

import (
	"cmp"
	"context"
	"net"
	"net/url"
	"slices"
	"strings"

	"github.com/samber/lo"

	"belfry/ent"
	entvariable "belfry/ent/variable"
	"belfry/internal/access"
	"belfry/internal/apperr"
	"belfry/internal/i18n"
	"belfry/internal/private"
	"belfry/internal/secret"
	"belfry/internal/target"
	"belfry/internal/tmpl"
)

// This file says where a secret variable may go. Its value is never shown, and leaves Belfry in only three ways:
//
//   - in an HTTP request to a host that its owner has listed (ForRequest),
//   - as the whole value of an input of a script that its owner has listed (ForScript and CheckInput),
//   - in the environment of an MCP server's command that its owner has registered (ForCommand).
//
// For the first two, the secret must also be shared with the owner of the schedule. No other template can name one:
// tmpl.Check refuses that. Whoever sends a secret masks it in the answer.
//
// A secret that is typed into a header, a mailbox or a script is no variable. It stays with that thing, and with the server for
// which it was entered: see secret.Set. Package private holds back both kinds while someone else's edit waits for approval.

// Refused is the reason code of a run that may not have a secret where it asks for it.
const Refused = "secret_refused"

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
	// With its variables left empty, an address whose host is a variable has no host, and so gets no secret.
	to, err := url.Parse(strings.TrimSpace(tmpl.Render(address, &tmpl.Vars{})))
	if err != nil {
		to = &url.URL{}
	}
	if a != nil {
		if err := private.UseSecrets(ctx, a, holderID, i18n.Say("The secrets")); err != nil {
			return nil, err
		}
	}
	return s.open(ctx, names, true, func(row *ent.Variable) error {
		if allowsHost(row.Hosts, to) {
			return nil
		}
		if to.Host == "" {
			return target.Fail(Refused, notToVariableHost, row.Name)
		}
		return target.Fail(Refused, notToHost, row.Name, to.Host)
	})
}

// allowsHost reports whether an address is at one of a secret's hosts. A host that is listed with no port allows every port.
func allowsHost(hosts []string, to *url.URL) bool {
	host := strings.ToLower(to.Hostname())
	defaultPort := "80"
	if to.Scheme == "https" {
		defaultPort = "443"
	}
	withPort := net.JoinHostPort(host, cmp.Or(to.Port(), defaultPort))
	return slices.ContainsFunc(hosts, func(listed string) bool { return strings.Trim(listed, "[]") == host || listed == withPort })
}

// ForScript returns the named secrets, if each lists the script.
// With renew false, no OAuth token is renewed, so it may be called inside a transaction.
func (s *Service) ForScript(ctx context.Context, script *ent.Script, names []string, renew bool) (Secrets, error) {
	return s.open(ctx, names, renew, func(row *ent.Variable) error {
		if slices.Contains(row.ScriptIds, script.ID) {
			return nil
		}
		return target.Fail(Refused, notToScript, row.Name, script.Name)
	})
}

// ForCommand returns the named secrets, if each belongs to the admin who registered the command.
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

// open returns the values of secrets that the viewer may use, and that allows lets through.
func (s *Service) open(ctx context.Context, names []string, renew bool, allows func(*ent.Variable) error) (Secrets, error) {
	secrets := Secrets{}
	for _, name := range names {
		row, err := s.DB.Read.Variable.Query().Where(entvariable.Name(name), entvariable.Secret(true)).Only(ctx)
		if ent.IsNotFound(err) {
			return nil, target.Fail(target.InvalidConfig, "{{%s}} has no value, or is not shared with the schedule's owner.", "secrets."+name)
		}
		if err != nil {
			return nil, err
		}
		if err := allows(row); err != nil {
			return nil, err
		}
		secrets[name], err = s.valueOf(ctx, row, renew)
		if err != nil {
			return nil, err
		}
	}
	return secrets, nil
}

// valueOf is a secret's stored value or, for a connection, its access token.
func (s *Service) valueOf(ctx context.Context, row *ent.Variable, renew bool) (string, error) {
	if Client(row) != nil {
		return s.tokenOf(ctx, row, renew)
	}
	return s.storedValue(row)
}

// Expire has a connection's token renewed at its next use, because a server has refused it.
func (s *Service) Expire(ctx context.Context, name, token string) error {
	row, err := s.DB.Read.Variable.Query().Where(entvariable.Name(name), entvariable.Secret(true)).Only(ctx)
	if err != nil {
		return err
	}
	return s.SignIns.Expire(ctx, holderOf(row), token)
}

// Whole returns the name of the secret that a template consists of, or nothing.
func Whole(template string) string {
	names := tmpl.Below("secrets", template)
	hasOtherText := strings.TrimSpace(tmpl.Render(template, &tmpl.Vars{})) != ""
	if len(names) != 1 || len(tmpl.Names(template)) != 1 || hasOtherText {
		return ""
	}
	return names[0]
}

// CheckInput refuses a script's input that has a secret beside other text.
func CheckInput(field, template string) error {
	if len(tmpl.Below("secrets", template)) > 0 && Whole(template) == "" {
		return apperr.Invalid(field, "a secret must be the whole value of an input")
	}
	return nil
}
