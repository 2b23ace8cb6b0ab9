package httpcall

import (
	"net/url"

	"belfry/internal/i18n"
	"belfry/internal/netguard"
	"belfry/internal/target/uses"
	"belfry/internal/variable"
)

// Uses lists the variables and secrets that a request reads, also in its secret headers, and the server that each secret goes to.
func (r *Request) Uses() []uses.Use {
	list := uses.List(uses.InTemplates(r.URL, r.Body))
	for _, header := range r.Headers {
		list = append(list, uses.InTemplates(header.Value)...)
		list = append(list, uses.InPaths(header.Reads...)...)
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
	to, err := url.Parse(r.Origin())
	if err != nil || trusted || !c.KeepsToAdmins(to.Hostname()) {
		return nil
	}
	return []uses.Use{uses.Broken{Why: PrivateAddress()}}
}

// KeepsToAdmins reports whether a host is plainly a private one, in an installation that does not open those to everyone.
func (c *Client) KeepsToAdmins(host string) bool {
	return c != nil && !c.AllowPrivate && host != "" && netguard.PrivateHost(host)
}
