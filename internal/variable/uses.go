package variable

import (
	"context"
	"net/url"
	"slices"

	"belfry/ent"
	"belfry/ent/signin"
	entvariable "belfry/ent/variable"
	"belfry/internal/access"
	"belfry/internal/api"
	"belfry/internal/db"
	"belfry/internal/i18n"
	"belfry/internal/target/uses"
)

const (
	notToVariableHost = "The secret %s may not be sent to an address whose host is a variable."
	notToHost         = "The secret %s may not be sent to %s. Its owner can add that host."
	notToScript       = "The secret %s may not be given to the script %s. Its owner can allow that."
)

// SentTo is the use of a secret in a request to one server.
type SentTo struct{ Name, Origin string }

// Check implements uses.Use. A secret that is gone or not shared is reported by its own uses.Variable.
func (u SentTo) Check(ctx context.Context, s *uses.Survey) (i18n.Text, error) {
	row, err := secretNamed(ctx, s.Client, u.Name)
	if row == nil {
		return "", err
	}
	to, err := url.Parse(u.Origin)
	if err != nil || to.Host == "" {
		return i18n.Say(notToVariableHost, row.Name), nil
	}
	if !allowsHost(row.Hosts, to) {
		return i18n.Say(notToHost, row.Name, to.Host), nil
	}
	return checkSignIn(ctx, s.Client, row)
}

// checkSignIn reports a connection that needs a person to sign in, which nobody has done.
func checkSignIn(ctx context.Context, c *ent.Client, row *ent.Variable) (i18n.Text, error) {
	client := Client(row)
	if client == nil || api.Or(client.AuthURL, "") == "" {
		return "", nil
	}
	signedIn, err := c.SignIn.Query().Where(signin.HolderID(row.ID)).Exist(access.System(ctx))
	if err != nil || signedIn {
		return "", err
	}
	return i18n.Say("Nobody has signed in for %s yet.", row.Name), nil
}

// GivenTo is the use of a secret as an input of one script.
type GivenTo struct{ Name, ScriptID string }

// Check implements uses.Use. A secret or a script that is gone or not shared is reported by its own use.
func (u GivenTo) Check(ctx context.Context, s *uses.Survey) (i18n.Text, error) {
	row, err := secretNamed(ctx, s.Client, u.Name)
	if row == nil || slices.Contains(row.ScriptIds, u.ScriptID) {
		return "", err
	}
	script, err := db.OrNil(s.Client.Script.Get(ctx, u.ScriptID))
	if script == nil {
		return "", err
	}
	return i18n.Say(notToScript, row.Name, script.Name), nil
}

// secretNamed returns nil if the viewer has no such secret.
func secretNamed(ctx context.Context, c *ent.Client, name string) (*ent.Variable, error) {
	return db.OrNil(c.Variable.Query().Where(entvariable.Name(db.Clean(name)), entvariable.Secret(true)).Only(ctx))
}
