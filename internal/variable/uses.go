package variable

import (
	"context"
	"net/url"
	"slices"

	"belfry/ent"
	entvariable "belfry/ent/variable"
	"belfry/internal/db"
	"belfry/internal/i18n"
	"belfry/internal/target/uses"
)

const (
	notToHost   = "The secret %s may not be sent to %s. Its owner can add that host."
	notToScript = "The secret %s may not be given to the script %s. Its owner can allow that."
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
	if err != nil || to.Host == "" || allowsHost(row.Hosts, to) {
		return "", nil
	}
	return i18n.Say(notToHost, row.Name, to.Host), nil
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
