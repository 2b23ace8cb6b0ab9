package variable

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/samber/lo"

	"belfry/ent"
	entscript "belfry/ent/script"
	"belfry/internal/access"
	"belfry/internal/api"
	"belfry/internal/apperr"
	"belfry/internal/db"
	"belfry/internal/netguard"
	"belfry/internal/secret"
	"belfry/internal/target"
	"belfry/internal/tmpl"
)

var validName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]{0,99}$`)

// apply checks an edit and puts it into a mutation. For a new variable, old has only the owner and whether it is a secret.
func (s *Service) apply(ctx context.Context, tx *db.Tx, m *ent.VariableMutation, old *ent.Variable, in api.UpdateVariableInput) error {
	name := strings.TrimSpace(api.Or(in.Name, old.Name))
	if !validName.MatchString(name) {
		return apperr.Invalid("name", "must be letters, digits and _, and not start with a digit")
	}
	m.SetName(name)
	if err := checkDestinations(ctx, old, in); err != nil {
		return err
	}
	if err := s.applyValue(m, old, in); err != nil {
		return err
	}
	if err := applyHosts(m, in.Hosts); err != nil {
		return err
	}
	if err := applyScripts(ctx, tx, m, old, in.ScriptIds); err != nil {
		return err
	}
	return applyClient(m, in.Oauth)
}

// checkDestinations checks who changes where a secret may go.
func checkDestinations(ctx context.Context, old *ent.Variable, in api.UpdateVariableInput) error {
	hasDestinations := len(in.Hosts) > 0 || len(in.ScriptIds) > 0 || in.Oauth != nil
	hostsChange := in.Hosts != nil && !slices.Equal(in.Hosts, old.Hosts)
	scriptsChange := in.ScriptIds != nil && !slices.Equal(in.ScriptIds, old.ScriptIds)
	switch {
	case hasDestinations && !old.Secret:
		return apperr.Invalid("secret", "must be set: only a secret has hosts, scripts or a connection")
	case (hostsChange || scriptsChange || in.Oauth != nil) && !access.Manages(ctx, old.OwnerID):
		return apperr.Forbidden("only its owner or an admin may change where a secret goes")
	case len(in.Hosts) > maxUses || len(in.ScriptIds) > maxUses:
		return apperr.Limit("hosts", "a secret has at most %d hosts and as many scripts", maxUses)
	}
	return nil
}

func (s *Service) applyValue(m *ent.VariableMutation, old *ent.Variable, in api.UpdateVariableInput) error {
	value := api.Or(in.Value, old.Plain)
	if err := apperr.Text("value", value, maxValue); err != nil {
		return err
	}
	if !old.Secret {
		m.SetPlain(value)
		return nil
	}
	if err := tmpl.CheckLiteral("value", value); err != nil {
		return err
	}
	key := valueKey(cmp.Or(in.Oauth, Client(old)))
	if given := strings.TrimSpace(value); given != "" {
		m.SetValueSealed(s.Box.SealSet(secret.Set{key: given}, secret.Single{Key: key}))
		return nil
	}
	// A connection may have no client secret, but any other new secret needs a value.
	if old.ID == "" && in.Oauth == nil {
		return apperr.Invalid("value", "must not be empty")
	}
	stored, err := s.openValue(old)
	if err != nil {
		// It stays in its column, and the right key may open it again, so it must not move either.
		stored = secret.Set{valueKey(Client(old)): ""}
	}
	if _, err := stored.AfterEdit(key, nil); errors.Is(err, secret.ErrMoved) {
		return apperr.Invalid("value", "must be given again when the server changes")
	}
	return nil
}

// valueKey ties a connection's client secret to its token address. client is nil for any other secret.
func valueKey(client *api.OAuthClient) secret.Key {
	if client == nil {
		return secret.Key{}
	}
	return secret.Key{Destination: netguard.Origin(client.TokenURL)}
}

func (s *Service) openValue(row *ent.Variable) (secret.Set, error) {
	return s.Box.OpenSet(row.ValueSealed, secret.Single{Key: valueKey(Client(row))})
}

// storedValue is a secret's value, or a connection's client secret.
func (s *Service) storedValue(row *ent.Variable) (string, error) {
	stored, err := s.openValue(row)
	return stored[valueKey(Client(row))], err
}

func applyHosts(m *ent.VariableMutation, given []string) error {
	if given == nil {
		return nil
	}
	hosts := make([]string, len(given))
	for i, text := range given {
		// People paste whole addresses.
		bare := strings.ToLower(strings.TrimSpace(text))
		bare = strings.TrimPrefix(bare, "https://")
		bare = strings.TrimPrefix(bare, "http://")
		address, err := url.Parse("//" + bare)
		if err != nil || address.Hostname() == "" || address.User != nil || strings.Contains(address.Host, "*") {
			return apperr.Invalid("hosts", "%.80q is not a host, such as api.example.com or api.example.com:8443", text)
		}
		hosts[i] = address.Host
	}
	m.SetHosts(lo.Uniq(hosts))
	return nil
}

func applyScripts(ctx context.Context, tx *db.Tx, m *ent.VariableMutation, old *ent.Variable, scriptIDs []string) error {
	if scriptIDs == nil {
		return nil
	}
	for _, added := range lo.Without(scriptIDs, old.ScriptIds...) {
		script := tx.Script.Query().Where(entscript.ID(db.Clean(added)))
		if _, err := target.BindID(ctx, "scriptIds", added, script.Exist); err != nil {
			return err
		}
	}
	m.SetScriptIds(lo.Uniq(scriptIDs))
	return nil
}

func applyClient(m *ent.VariableMutation, client *api.OAuthClient) error {
	if client == nil {
		return nil
	}
	client.TokenURL = strings.TrimSpace(client.TokenURL)
	if _, err := netguard.CheckShown("oauth.tokenUrl", client.TokenURL); err != nil {
		return err
	}
	client.AuthURL = api.NilIfZero(strings.TrimSpace(api.Or(client.AuthURL, "")))
	if client.AuthURL != nil {
		if _, err := netguard.CheckShown("oauth.authUrl", *client.AuthURL); err != nil {
			return err
		}
	}
	var err error
	client.ClientID, err = apperr.Name("oauth.clientId", client.ClientID)
	if err != nil {
		return err
	}
	scope := api.Or(client.Scope, "")
	if err := apperr.Text("oauth.scope", scope, maxValue); err != nil {
		return err
	}
	client.Scope = api.NilIfZero(scope)
	encoded, _ := json.Marshal(client) // strings always encode
	m.SetOauth(encoded)
	return nil
}
