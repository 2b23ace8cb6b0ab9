package handler

import (
	"context"
	"encoding/json"

	"belfry/ent"
	"belfry/internal/httpcall"
	"belfry/internal/i18n"
	"belfry/internal/secret"
	"belfry/internal/target"
	"belfry/internal/target/uses"
)

const (
	noSuchHandler = "There is no handler called %q."
	adminsOnly    = "Handlers run for admins only, and this schedule's owner is not one."
)

// Uses implements target.Kind.
func (k Kind) Uses(ref target.Ref) []uses.Use {
	switch {
	case k[ref.ID] == nil:
		return []uses.Use{uses.Broken{Why: i18n.Say(noSuchHandler, ref.ID)}}
	case k.openToAll(ref.ID):
		return k[ref.ID].(HTTP).uses(ref)
	}
	return []uses.Use{adminRights{}}
}

// uses lists what a call reads, and the right to a private address if it has one.
func (h HTTP) uses(ref target.Ref) []uses.Use {
	var config httpConfig
	if json.Unmarshal(ref.Config, &config) != nil {
		return nil
	}
	var secrets secret.Set
	if len(ref.Sealed) > 0 && h.Box != nil {
		secrets, _ = h.openSecrets(ref) // those that cannot be decrypted count as not stored
	}
	request := config.whole(secrets)
	list := request.Uses()
	if config.lacksSigningSecret(secrets) {
		list = append(list, uses.Broken{Why: i18n.Say(noSigningSecret)})
	}
	if h.Calls.KeepsToAdmins(request.Host()) {
		list = append(list, privateAddress{})
	}
	return append(list, h.Calls.Obstacles(request, !config.PublicOnly)...)
}

// privateAddress is the use of an address that only admins may call.
type privateAddress struct{}

func (privateAddress) Check(ctx context.Context, _ *uses.Survey) (i18n.Text, error) {
	if isAdmin(ctx) {
		return "", nil
	}
	return httpcall.PrivateAddress(), nil
}

// openToAll reports whether a handler runs for any owner. Only http does: it keeps those who are not admins to public addresses.
func (k Kind) openToAll(name string) bool {
	_, isHTTP := k[name].(HTTP)
	return isHTTP
}

// mayRun fails the run of a handler that is gone, or that is not for the schedule's owner.
func (k Kind) mayRun(ctx context.Context, s *ent.Schedule) error {
	switch {
	case k[s.TargetID] == nil:
		return target.Fail(target.InvalidConfig, noSuchHandler, s.TargetID)
	case s.OwnerID != "" && !isAdmin(ctx) && !k.openToAll(s.TargetID):
		return target.Fail(target.OwnerUnavailable, adminsOnly)
	}
	return nil
}

// adminRights is the use of a handler that only admins may run.
type adminRights struct{}

func (adminRights) Check(ctx context.Context, _ *uses.Survey) (i18n.Text, error) {
	if isAdmin(ctx) {
		return "", nil
	}
	return i18n.Say(adminsOnly), nil
}
