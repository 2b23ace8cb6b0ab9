package watch

import (
	"context"
	"fmt"
	"net"
	"strconv"
	"strings"

	"github.com/samber/lo"

	"belfry/internal/api"
	"belfry/internal/apperr"
	"belfry/internal/i18n"
	"belfry/internal/private"
	"belfry/internal/secret"
	"belfry/internal/tmpl"
	"belfry/internal/variable"
	"belfry/internal/watch/decide"
	"belfry/internal/watch/extract"
)

type mailbox struct {
	Host     string           `json:"host"`
	Port     int              `json:"port"`
	Security api.SMTPSecurity `json:"security"`
	Username string           `json:"username"`
	Password string           `json:"password,omitempty"`
	Folder   string           `json:"folder,omitempty"`
	// Connection names the secret variable whose OAuth token signs in, in place of a password.
	Connection string `json:"connection,omitempty"`
}

// passwordKey ties a password to its server and its user, so that an edit cannot send it elsewhere.
func (m *mailbox) passwordKey() secret.Key {
	return secret.Key{Destination: fmt.Sprintf("%s %d %s %s", strings.ToLower(m.Host), m.Port, m.Security, m.Username)}
}

func (m *mailbox) check() error {
	if err := tmpl.CheckLiteral("password", m.Password); err != nil {
		return err
	}
	var err error
	m.Host, err = apperr.Name("host", m.Host)
	if err != nil {
		return err
	}
	m.Username, err = apperr.Name("username", m.Username)
	if err != nil {
		return err
	}
	if m.Port < 1 || m.Port > 65535 {
		return apperr.Invalid("port", "must be between 1 and 65535")
	}
	m.Connection = strings.TrimSpace(m.Connection)
	if m.Connection != "" && variable.Whole(m.tokenTemplate()) != m.Connection {
		return apperr.Invalid("connection", "must be the name of a connection")
	}
	if m.Connection != "" && m.Password != "" {
		return apperr.Invalid("password", "is not used with a connection; leave one of them out")
	}
	return nil
}

// prepare checks a mailbox, erases its password, and returns that sealed. If it has none, the stored one is kept.
func (m *mailbox) prepare(box *secret.Box, sealedBefore []byte) ([]byte, error) {
	if err := m.check(); err != nil || m.Connection != "" {
		return nil, err
	}
	stored, _ := box.OpenSet(sealedBefore, secret.Password{}) // one that cannot be decrypted counts as not stored
	password, err := stored.AfterEdit(m.passwordKey(), api.NilIfZero(m.Password))
	if err != nil {
		return nil, apperr.Invalid("password", "must be given again when the server changes")
	}
	m.Password = ""
	return box.SealSet(secret.Set{m.passwordKey(): password}, secret.Password{}), nil
}

func (m *mailbox) address() string { return net.JoinHostPort(m.Host, strconv.Itoa(m.Port)) }

// origin is the server as the hosts of a secret are compared with it.
func (m *mailbox) origin() string { return "imap://" + m.address() }

func (m *mailbox) tokenTemplate() string { return "{{secrets." + m.Connection + "}}" }

// credential is the mailbox's password, or the access token of its connection.
func (c *check) credential(ctx context.Context) (string, error) {
	m := c.Source.Mailbox
	if m.Connection == "" {
		secrets, _ := c.Box.OpenSet(c.sealed, secret.Password{}) // without a password, the server refuses
		return secrets[m.passwordKey()], nil
	}
	holderID := ""
	if c.attempt != nil {
		holderID = c.attempt.Schedule.ID
	}
	tokens, err := c.Calls.Variables.ForRequest(ctx, c.attempt, holderID, m.origin(), m.tokenTemplate())
	return tokens[m.Connection], err
}

// readMail gives the mail that has come since the last check or, at a first check, the latest. It marks nothing as read.
func (c *check) readMail(ctx context.Context) (reading, error) {
	m := c.Source.Mailbox
	if c.attempt != nil {
		if err := private.Read(ctx, c.attempt, i18n.Plain(m.Username)); err != nil {
			return reading{}, err
		}
	}
	credential, err := c.credential(ctx)
	if err != nil {
		return reading{}, err
	}
	known := c.state.Parts[onlyPart]
	// A condition that only counts needs no more than the latest mails, however many have come.
	onlyCounts := c.Condition != "" && !c.conditionReads("items")
	fetched, err := m.fetch(ctx, visit{
		mayBePrivate: c.Trusted || c.Calls.AllowPrivate, credential: credential, after: known.Cursor, skipsToLatest: onlyCounts,
	})
	if fetched.signInFailed && m.Connection != "" {
		// The refusal is the failure to tell. If this fails too, the next refusal tries again.
		_ = c.Calls.Variables.Expire(ctx, m.Connection, credential)
	}
	if err != nil {
		return reading{}, err
	}
	read, err := extract.Mails(ctx, lo.Map(fetched.mails, func(one fetchedMail, _ int) []byte { return one.source }))
	if err != nil {
		return reading{}, err
	}

	cursor := decide.Cursor{UIDValidity: fetched.validity, LastUID: fetched.lastUID, LastArrival: known.Cursor.LastArrival}
	mails := make([]decide.Mail, len(read))
	for i, one := range read {
		mails[i] = decide.Mail{Item: one.Item, Sent: one.Sent, Arrived: fetched.mails[i].arrived}
		cursor.LastArrival = lo.Latest(cursor.LastArrival, mails[i].Arrived)
	}
	renumbered := c.state.Knows(onlyPart) && fetched.validity != known.Cursor.UIDValidity
	part := decide.Reading{Part: onlyPart, Shape: decide.Arrivals, Items: known.NewMail(mails, renumbered), Cursor: cursor}
	return reading{parts: []decide.Reading{part}, unfetched: fetched.skipped}, nil
}
