package variable

import (
	"context"
	"net/url"

	entvariable "belfry/ent/variable"
	"belfry/internal/db"
	"belfry/internal/i18n"
	"belfry/internal/target/uses"
)

const notToHost = "The secret %s may not be sent to %s. Its owner can add that host."

// SentTo is the use of a secret in a request to one server.
type SentTo struct{ Name, Origin string }

// Check implements uses.Use. A secret that is gone or not shared is reported by its own uses.Variable.
func (u SentTo) Check(ctx context.Context, s *uses.Survey) (i18n.Text, error) {
	row, err := db.OrNil(s.Client.Variable.Query().Where(entvariable.Name(db.Clean(u.Name)), entvariable.Secret(true)).Only(ctx))
	if row == nil {
		return "", err
	}
	to, err := url.Parse(u.Origin)
	if err != nil || to.Host == "" || allowsHost(row.Hosts, to) {
		return "", nil
	}
	return i18n.Say(notToHost, row.Name, to.Host), nil
}
