package auth

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"strings"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/tidwall/gjson"
	"golang.org/x/oauth2"

	"belfry/internal/account"
	"belfry/internal/api"
)

// claims verifies the ID token, with its nonce unless that is empty. Some providers keep claims for their
// UserInfo endpoint, so that is asked when the token lacks one.
func (p *provider) claims(ctx context.Context, known *oidc.Provider, tokens *oauth2.Token, nonce string) (id account.Identity, err error) {
	raw, _ := tokens.Extra("id_token").(string)
	verified, err := known.Verifier(&oidc.Config{ClientID: p.config.ClientID}).Verify(ctx, raw)
	if err != nil {
		return id, fmt.Errorf("verifying the ID token: %w", err)
	}
	if nonce != "" && verified.Nonce != nonce {
		return id, errors.New("the ID token belongs to another sign-in")
	}
	var fromToken, fromEndpoint json.RawMessage
	if err := verified.Claims(&fromToken); err != nil {
		return id, err
	}
	lacking := !claim(fromToken, "email").Exists() || !claim(fromToken, p.config.GroupsClaim).Exists()
	if known.UserInfoEndpoint() != "" && (lacking || !claim(fromToken, "email_verified").Exists()) {
		info, err := known.UserInfo(ctx, oauth2.StaticTokenSource(tokens))
		switch {
		case err != nil && lacking:
			return id, fmt.Errorf("asking for the user's claims: %w", err)
		case err != nil:
			slog.WarnContext(ctx, "the UserInfo endpoint did not say whether an address is verified", "error", err)
		case info.Subject != verified.Subject:
			return id, errors.New("the UserInfo endpoint answered for another subject")
		default:
			if err := info.Claims(&fromEndpoint); err != nil {
				return id, err
			}
		}
	}
	id = identityOf(verified.Issuer, verified.Subject, p.config.GroupsClaim, fromToken, fromEndpoint)
	if id.EmailVerified == nil && p.config.TrustEmail {
		id.EmailVerified = new(true)
	}
	return id, nil
}

// claim finds a claim by its whole name, which may be a URL, or else by a dotted path such as realm_access.roles.
func claim(claims []byte, name string) gjson.Result {
	if whole := gjson.GetBytes(claims, gjson.Escape(name)); whole.Exists() {
		return whole
	}
	return gjson.GetBytes(claims, name)
}

// identityOf reads an identity from the claims of the ID token and of the UserInfo endpoint. The token's come first.
func identityOf(issuer, subject, groupsClaim string, fromToken, fromEndpoint []byte) account.Identity {
	holderOf := func(name string) []byte {
		if claim(fromToken, name).Exists() {
			return fromToken
		}
		return fromEndpoint
	}
	get := func(name string) gjson.Result { return claim(holderOf(name), name) }
	id := account.Identity{
		Issuer: issuer, Subject: subject,
		Email: get("email").Str, Name: cmp.Or(get("name").Str, get("preferred_username").Str),
	}
	for _, claims := range [][]byte{fromToken, fromEndpoint} {
		// A "verified" flag counts only for the address in the same set of claims. Entra ID calls the flag xms_edov.
		email := cmp.Or(claim(claims, "email").Str, id.Email)
		for _, flag := range gjson.GetManyBytes(claims, "email_verified", "xms_edov") {
			if flag.Exists() && strings.EqualFold(email, id.Email) {
				id.EmailVerified = new(flag.Bool() && api.Or(id.EmailVerified, true))
			}
		}
	}
	// In Entra ID, the sign-in name of a tenant's own member is in a domain that the tenant has proved to own.
	if isEntraMember(issuer, fromToken) {
		name := cmp.Or(claim(fromToken, "upn").Str, claim(fromToken, "preferred_username").Str)
		id.Email = cmp.Or(id.Email, name)
		if id.EmailVerified == nil && strings.EqualFold(name, id.Email) {
			id.EmailVerified = new(true)
		}
	}
	// With too many groups for a token, Entra ID only says that there are some.
	hasUnlistedGroups := claim([]byte(get("_claim_names").Raw), groupsClaim).Exists() || get("hasgroups").Bool()
	id.GroupsUnknown = hasUnlistedGroups && !get(groupsClaim).Exists()
	if get(groupsClaim).Exists() {
		id.Groups = []string{}
	}
	for _, group := range get(groupsClaim).Array() {
		id.Groups = append(id.Groups, group.String())
	}
	return id
}

// isEntraMember reports whether a token is for an Entra ID tenant's own member, and not for a guest or a personal account.
func isEntraMember(issuer string, claims []byte) bool {
	tenant := claim(claims, "tid").Str
	if tenant == "" || tenant == personalAccounts {
		return false
	}
	isGuest := claim(claims, "idp").Exists()
	return !isGuest && strings.Contains(issuer, "/"+tenant+"/")
}
