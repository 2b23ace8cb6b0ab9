package httpcall

import (
	"context"
	"strings"

	entvariable "belfry/ent/variable"
	"belfry/internal/db"
	"belfry/internal/i18n"
	"belfry/internal/netguard"
	"belfry/internal/target/uses"
	"belfry/internal/variable"
)

// Uses lists the variables and secrets that a request reads, also in its secret headers, and the server that each secret goes to.
// Call it after KeepSecrets.
func (r *Request) Uses() []uses.Use {
	list := uses.List(uses.InTemplates(r.URL, r.Body))
	for _, header := range r.Headers {
		list = append(list, uses.InTemplates(header.Value)...)
		list = append(list, uses.InPaths(header.Reads...)...)
		if header.lacksValue() {
			list = append(list, uses.Broken{Why: i18n.Say(noSecretValue, header.Name)})
		}
	}
	if r.misleadsSecret() {
		list = append(list, uses.Broken{Why: i18n.Say(hostWithSecret)})
	}
	for _, v := range list.Variables() {
		if v.Secret {
			list = append(list, variable.SentTo{Name: v.Name, Origin: r.Origin()})
		}
	}
	return list
}

// PrivateAddress is what to say of a request that may not go to the private address that it has.
func PrivateAddress() i18n.Text {
	return i18n.Say("It calls a private address, which only an admin may use.")
}

// Obstacles reports a request to an address that is plainly private. trusted says that an admin saved it.
func (c *Client) Obstacles(r *Request, trusted bool) []uses.Use {
	if name := r.addressVariable(); name != "" {
		return []uses.Use{addressIn{variable: name, client: c}}
	}
	if trusted || !c.KeepsToAdmins(r.Host()) {
		return nil
	}
	return []uses.Use{uses.Broken{Why: PrivateAddress()}}
}

// addressVariable is the name of the variable that is the request's whole address, or empty.
func (r *Request) addressVariable() string {
	if !wholeVariable.MatchString(strings.TrimSpace(r.URL)) {
		return ""
	}
	for _, v := range uses.List(uses.InTemplates(r.URL)).Variables() {
		if !v.Secret {
			return v.Name
		}
	}
	return ""
}

// addressIn is the use of a variable as an address. No admin has vouched for that address, so it must be a public one.
type addressIn struct {
	variable string
	client   *Client
}

// Check implements uses.Use. A variable that is gone or not shared is reported by its own use.
func (u addressIn) Check(ctx context.Context, s *uses.Survey) (i18n.Text, error) {
	row, err := db.OrNil(s.Client.Variable.Query().Where(entvariable.Name(db.Clean(u.variable)), entvariable.Secret(false)).Only(ctx))
	if row == nil {
		return "", err
	}
	filled := Request{URL: strings.TrimSpace(row.Plain)}
	if !u.client.KeepsToAdmins(filled.Host()) {
		return "", nil
	}
	return i18n.Say("{{vars.%s}} is a private address, and an address from a variable must be public.", u.variable), nil
}

// KeepsToAdmins reports whether a host is plainly a private one, in an installation that does not open those to everyone.
func (c *Client) KeepsToAdmins(host string) bool {
	return c != nil && !c.AllowPrivate && host != "" && netguard.PrivateHost(host)
}
