// Package variable keeps the values and the secrets that templates read by name, and the OAuth sign-ins behind some.
package variable

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/samber/lo"
	"golang.org/x/oauth2"

	"belfry/ent"
	entscript "belfry/ent/script"
	entuser "belfry/ent/user"
	"belfry/internal/access"
	"belfry/internal/api"
	"belfry/internal/apperr"
	"belfry/internal/db"
	"belfry/internal/netguard"
	"belfry/internal/oauth"
	"belfry/internal/private"
	"belfry/internal/secret"
	"belfry/internal/target"
	"belfry/internal/tmpl"
)

const (
	maxValue = 32_000
	maxUses  = 100
)

// Service manages variables.
type Service struct {
	DB      *db.DB
	Box     *secret.Box
	SignIns *oauth.SignIns
}

// List returns those that the viewer may use, by name.
func (s *Service) List(ctx context.Context) ([]*ent.Variable, error) {
	return s.DB.Read.Variable.Query().Order(db.ByName).All(ctx)
}

// Editable narrows ids to those that the viewer may change.
func (s *Service) Editable(ctx context.Context, ids []string) ([]string, error) {
	return s.DB.Read.Variable.Query().Where(db.IDIn(ids)).IDs(access.Writable(ctx))
}

// Client is a connection's OAuth client, and nil for another variable.
func Client(row *ent.Variable) (client *api.OAuthClient) {
	_ = json.Unmarshal(row.Oauth, &client) // most have none
	return client
}

// Create makes a variable for the viewer.
func (s *Service) Create(ctx context.Context, in api.CreateVariableInput) (*ent.Variable, error) {
	viewer, err := access.Creator(ctx, ent.TypeSchedule)
	if err != nil {
		return nil, err
	}
	return db.Get(ctx, s.DB, func(tx *db.Tx) (*ent.Variable, error) {
		blank, edit := &ent.Variable{OwnerID: viewer.ID, Secret: api.Or(in.Secret, false) || in.Oauth != nil}, api.UpdateVariableInput{}
		api.Copy(&edit, &in)
		create := tx.Variable.Create().SetOwnerID(viewer.ID).SetSecret(blank.Secret)
		if err := s.apply(ctx, tx, create.Mutation(), blank, edit); err != nil {
			return nil, err
		}
		saved, err := uniquelyNamed(create.Save(ctx))
		if err != nil {
			return nil, err
		}
		return saved, record(ctx, tx, blank, saved)
	})
}

// Update edits a variable.
func (s *Service) Update(ctx context.Context, id string, in api.UpdateVariableInput) (*ent.Variable, error) {
	return db.Get(ctx, s.DB, func(tx *db.Tx) (*ent.Variable, error) {
		old, err := access.ForWrite(ctx, "variable", tx.Variable.Get, id)
		if err != nil {
			return nil, err
		}
		update := tx.Variable.UpdateOne(old)
		if err := s.apply(ctx, tx, update.Mutation(), old, in); err != nil {
			return nil, err
		}
		saved, err := uniquelyNamed(update.Save(ctx))
		if err != nil {
			return nil, err
		}
		before, _ := s.Box.Open(old.ValueSealed)
		if value := api.Or(in.Value, ""); !bytes.Equal(saved.Oauth, old.Oauth) || value != "" && value != string(before) {
			err = oauth.Forget(ctx, tx, id)
		}
		return saved, cmp.Or(err, record(ctx, tx, old, saved))
	})
}

// record has others' schedules approve a change before their private runs read it. They may not be allowed to see the value.
func record(ctx context.Context, tx *db.Tx, old, saved *ent.Variable) error {
	if saved.Secret || saved.Name == old.Name && saved.Plain == old.Plain {
		return nil
	}
	return private.Record(ctx, tx, saved.ID, 0, []*private.Change{{Field: "value", After: new("…")}})
}

func uniquelyNamed(row *ent.Variable, err error) (*ent.Variable, error) {
	if ent.IsConstraintError(err) {
		err = apperr.Invalid("name", "another variable has this name; it may be someone else's")
	}
	return row, err
}

var validName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]{0,99}$`)

func (s *Service) apply(ctx context.Context, tx *db.Tx, m *ent.VariableMutation, old *ent.Variable, in api.UpdateVariableInput) error {
	name, value := strings.TrimSpace(api.Or(in.Name, old.Name)), api.Or(in.Value, old.Plain)
	guarded := len(in.Hosts) > 0 || len(in.ScriptIds) > 0 || in.Oauth != nil
	moved := in.Oauth != nil || in.Hosts != nil && !slices.Equal(in.Hosts, old.Hosts) || in.ScriptIds != nil && !slices.Equal(in.ScriptIds, old.ScriptIds)
	switch {
	case !validName.MatchString(name):
		return apperr.Invalid("name", "must be letters, digits and _, and not start with a digit")
	case guarded && !old.Secret:
		return apperr.Invalid("secret", "must be set: only a secret has hosts, scripts or a connection")
	case moved && !access.Manages(ctx, old.OwnerID):
		return apperr.Forbidden("only its owner or an admin may change where a secret goes")
	case movesClientSecret(old, in):
		return apperr.Invalid("value", "must be given again when the server changes")
	case old.Secret && old.ID == "" && in.Oauth == nil && strings.TrimSpace(value) == "":
		return apperr.Invalid("value", "must not be empty")
	case len(in.Hosts) > maxUses || len(in.ScriptIds) > maxUses:
		return apperr.Limit("hosts", "a secret has at most %d hosts and as many scripts", maxUses)
	}
	if err := tmpl.CheckLiteral("value", value); err != nil && old.Secret {
		return err
	}
	if m.SetName(name); !old.Secret {
		m.SetPlain(value)
	} else if strings.TrimSpace(value) != "" {
		m.SetValueSealed(s.Box.Seal([]byte(strings.TrimSpace(value))))
	}
	return cmp.Or(apperr.Text("value", value, maxValue), applyUses(ctx, tx, m, old, in), applyClient(m, in.Oauth))
}

// movesClientSecret reports whether an edit would send the stored value to a token address that it was not given for.
func movesClientSecret(old *ent.Variable, in api.UpdateVariableInput) bool {
	if in.Oauth == nil || len(old.ValueSealed) == 0 || strings.TrimSpace(api.Or(in.Value, "")) != "" {
		return false
	}
	before := api.Or(Client(old), api.OAuthClient{})
	return netguard.Origin(in.Oauth.TokenURL) != netguard.Origin(before.TokenURL)
}

func applyUses(ctx context.Context, tx *db.Tx, m *ent.VariableMutation, old *ent.Variable, in api.UpdateVariableInput) error {
	if in.Hosts != nil {
		hosts := make([]string, len(in.Hosts))
		for i, given := range in.Hosts {
			// People paste whole addresses.
			u, err := url.Parse("//" + strings.TrimPrefix(strings.TrimPrefix(strings.ToLower(strings.TrimSpace(given)), "https://"), "http://"))
			if err != nil || u.Hostname() == "" || u.User != nil || strings.Contains(u.Host, "*") {
				return apperr.Invalid("hosts", "%.80q is not a host, such as api.example.com or api.example.com:8443", given)
			}
			hosts[i] = u.Host
		}
		m.SetHosts(lo.Uniq(hosts))
	}
	for _, id := range lo.Without(in.ScriptIds, old.ScriptIds...) {
		if _, err := target.BindID(ctx, "scriptIds", id, tx.Script.Query().Where(entscript.ID(db.Clean(id))).Exist); err != nil {
			return err
		}
	}
	if in.ScriptIds != nil {
		m.SetScriptIds(lo.Uniq(in.ScriptIds))
	}
	return nil
}

func applyClient(m *ent.VariableMutation, client *api.OAuthClient) error {
	if client == nil {
		return nil
	}
	_, err := netguard.CheckShown("oauth.tokenUrl", client.TokenURL)
	if client.AuthURL = api.NilIfZero(strings.TrimSpace(api.Or(client.AuthURL, ""))); err == nil && client.AuthURL != nil {
		_, err = netguard.CheckShown("oauth.authUrl", *client.AuthURL)
	}
	var idErr error
	client.ClientID, idErr = apperr.Name("oauth.clientId", client.ClientID)
	client.TokenURL, client.Scope = strings.TrimSpace(client.TokenURL), api.NilIfZero(api.Or(client.Scope, ""))
	encoded, _ := json.Marshal(client) // strings always encode
	m.SetOauth(encoded)
	return cmp.Or(err, idErr, apperr.Text("oauth.scope", api.Or(client.Scope, ""), maxValue))
}

// Delete removes a variable.
func (s *Service) Delete(ctx context.Context, id string) error {
	return s.DB.Tx(ctx, func(tx *db.Tx) error {
		if _, err := access.ForWrite(ctx, "variable", tx.Variable.Get, id); err != nil {
			return err
		}
		return cmp.Or(oauth.Forget(ctx, tx, id), tx.Variable.DeleteOneID(id).Exec(ctx))
	})
}

// SignIn returns the address at which the viewer signs in for a connection.
func (s *Service) SignIn(ctx context.Context, id string) (string, error) {
	row, err := access.ForWrite(ctx, "variable", s.DB.Read.Variable.Get, id)
	if err != nil {
		return "", err
	}
	if client := Client(row); client == nil || client.AuthURL == nil {
		return "", apperr.Conflict("only a connection with an address for signing in has a sign-in")
	}
	grant, err := s.grantOf(ctx, row)
	if err != nil {
		return "", err
	}
	return s.SignIns.Begin(ctx, oauth.Holder{ID: row.ID, Name: row.Name, OwnerID: row.OwnerID}, grant, "/variables"), nil
}

// grantOf is a connection's client. Its addresses may be private ones if its owner is an admin.
func (s *Service) grantOf(ctx context.Context, row *ent.Variable) (oauth.Grant, error) {
	client := Client(row)
	clientSecret, err := s.Box.Open(row.ValueSealed)
	trusted, trustErr := s.DB.Read.User.Query().Where(entuser.ID(row.OwnerID), entuser.Admin(true)).Exist(access.System(ctx))
	return oauth.Grant{Trusted: trusted, Config: oauth2.Config{
		ClientID: client.ClientID, ClientSecret: string(clientSecret), Scopes: strings.Fields(api.Or(client.Scope, "")),
		Endpoint: oauth2.Endpoint{TokenURL: client.TokenURL, AuthURL: api.Or(client.AuthURL, "")},
	}}, cmp.Or(err, trustErr)
}
