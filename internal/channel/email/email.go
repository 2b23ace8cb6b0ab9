// Package email sends a message over SMTP, as HTML with a plain-text alternative.
package email

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	netmail "net/mail"
	"net/netip"
	"net/textproto"
	"slices"
	"strings"

	"github.com/wneessen/go-mail"

	"belfry/internal/api"
	"belfry/internal/apperr"
	"belfry/internal/channel"
	"belfry/internal/i18n"
	"belfry/internal/secret"
	"belfry/internal/tmpl"
)

// MaxRecipients is the most addresses of one notification.
const MaxRecipients = 50

const maxWords = 300

// Security is how the connection is encrypted.
type Security string

// The kinds of security.
const (
	StartTLS Security = "STARTTLS"
	TLS      Security = "TLS"
	None     Security = "NONE"
)

// Kind is mail by SMTP.
var Kind = channel.Kind{
	Field: "email", Uploads: true,
	Width: 3, // Microsoft 365 takes no more connections
	Blank: func(channel.Hook) channel.Channel { return &Config{} },
}

// Config is a mail server.
type Config struct {
	Host     string   `json:"host"`
	Port     int      `json:"port"`
	From     string   `json:"from"`
	Security Security `json:"security"`
	Username string   `json:"username,omitempty"`
	Password string   `json:"password,omitempty"`
	OAuth    *OAuth   `json:"oauth,omitempty"`
	// AccessToken gives the token that stands for the password with OAuth. Whoever sends sets it. Its error is a *channel.Error.
	AccessToken func(context.Context) (string, error) `json:"-"`
	// roots are the certificates to trust; nil is the system's.
	roots *x509.CertPool
}

// Apply implements channel.Channel.
func (c *Config) Apply(input any) error {
	in := input.(*api.SMTPInput)
	username := api.Or(in.Username, "")
	password := in.Password
	sameServer := strings.EqualFold(strings.TrimSpace(in.Host), c.Host)
	oauth, err := c.OAuth.with(in.Oauth, sameServer)
	if err != nil {
		return apperr.Under("oauth", err)
	}
	if err := tmpl.CheckLiteral("password", api.Or(password, "")); err != nil {
		return err
	}
	if password == nil && username != "" && oauth == nil {
		if c.Password != "" && !sameServer {
			return apperr.Invalid("password", "must be given again when the server changes")
		}
		password = &c.Password
	}
	*c = Config{Host: in.Host, Port: in.Port, From: in.From, Security: Security(in.Security), Username: username, Password: api.Or(password, ""), OAuth: oauth}
	return nil
}

// Describe implements channel.Channel.
func (c *Config) Describe() *api.ChannelSettings {
	return &api.ChannelSettings{
		Host: c.Host, Port: &c.Port, From: &c.From, Security: new(api.SMTPSecurity(c.Security)),
		Username: api.NilIfZero(c.Username), HasSecret: c.Password != "" || c.OAuth != nil, Oauth: c.OAuth.describe(),
	}
}

// Check implements channel.Channel.
func (c *Config) Check() (err error) {
	c.Host, err = apperr.Name("host", c.Host)
	if err != nil {
		return err
	}
	if strings.ContainsAny(c.Host, " /:@") && net.ParseIP(c.Host) == nil {
		return apperr.Invalid("host", "must be a host name or IP address alone, with no scheme or port")
	}
	if c.Port < 1 || c.Port > 65535 {
		return apperr.Invalid("port", "must be between 1 and 65535")
	}
	c.From, err = apperr.Name("from", c.From)
	if err != nil {
		return err
	}
	if _, err := netmail.ParseAddress(c.From); err != nil {
		return apperr.Invalid("from", "is not a mail address")
	}
	c.Username = strings.TrimSpace(c.Username)
	if c.Username == "" && c.Password != "" {
		return apperr.Invalid("username", "is needed with a password")
	}
	switch {
	case c.OAuth == nil:
	case c.Username == "":
		return apperr.Invalid("username", "is needed with OAuth: the address of the mailbox")
	case c.Password != "":
		return apperr.Invalid("password", "is not used with OAuth; leave it empty")
	case c.Security == None:
		return apperr.Invalid("security", "must be STARTTLS or TLS with OAuth")
	}
	return nil
}

// Recipients returns the distinct bare addresses of a list. An entry may itself be a list
// as mail programs copy it, with names, commas or semicolons.
func Recipients(field string, entries []string) ([]string, error) {
	var addresses []string
	for _, entry := range entries {
		entry = strings.Trim(strings.ReplaceAll(entry, ";", ","), ", \t")
		if entry == "" {
			continue
		}
		list, err := netmail.ParseAddressList(entry)
		if err != nil || strings.ContainsAny(entry, "\r\n") {
			return nil, apperr.Invalid(field, "%q is not a mail address", tmpl.OneLine(entry, 80))
		}
		for _, parsed := range list {
			if !slices.ContainsFunc(addresses, func(known string) bool { return strings.EqualFold(known, parsed.Address) }) {
				addresses = append(addresses, parsed.Address)
			}
			if len(addresses) > MaxRecipients {
				return nil, apperr.Limit(field, "the limit is %d recipients", MaxRecipients)
			}
		}
	}
	return addresses, nil
}

// Parts implements channel.Channel. Each recipient gets a mail of their own,
// since one refused address would stop a shared mail for all.
func (c *Config) Parts(m *channel.Message) []channel.Part {
	l := newLetter(m, "")
	page := channel.Page{Title: cmp.Or(m.Subject, m.Title), Blocks: slices.Concat(l.body, l.footer)}
	parts := make([]channel.Part, len(m.Recipients))
	for i, recipient := range m.Recipients {
		send := func(ctx context.Context, _ *http.Client) error {
			return c.deliver(ctx, m, recipient)
		}
		parts[i] = channel.Part{Key: recipient, Page: page, Payload: []byte(l.plain), Preview: l.preview, Send: send}
	}
	return parts
}

// deliver sends a message to one recipient, in the first of its forms that is not too large for the server.
func (c *Config) deliver(ctx context.Context, m *channel.Message, recipient string) (err error) {
	password := c.Password
	if c.OAuth != nil {
		password, err = c.AccessToken(ctx)
		if err != nil {
			return err
		}
	}
	for _, form := range formsOf(m) {
		var msg *mail.Msg
		msg, err = newLetter(form, m.Unsubscribe[recipient]).compose(c.From, recipient)
		if err != nil {
			return &channel.Error{Message: i18n.Of(err), Permanent: true, PartOnly: true}
		}
		err = c.send(ctx, msg, password, m.Origin)
		// A mail that the server took is sent, even when saying goodbye fails.
		if err == nil || msg.IsDelivered() {
			return nil
		}
		if !isTooLarge(err) {
			break
		}
	}
	return failureOf(ctx, err, password)
}

func (c *Config) send(ctx context.Context, msg *mail.Msg, password, origin string) error {
	client, err := mail.NewClient(c.Host, c.options(password, origin)...)
	if err != nil {
		return err
	}
	session, err := client.DialToSMTPClientWithContext(ctx)
	if err != nil {
		return fmt.Errorf("dial failed: %w", err)
	}
	defer func() { _ = client.CloseWithSMTPClient(session) }() // the mail's fate is known by then
	_, limit := session.Extension("SIZE")
	if err := checkSize(msg, limit); err != nil {
		return err
	}
	if err := client.SendWithSMTPClient(session, msg); err != nil {
		return fmt.Errorf("send failed: %w", err)
	}
	return nil
}

// failureOf words why a mail was not sent, and judges whether trying again can help.
func failureOf(ctx context.Context, err error, password string) *channel.Error {
	if errors.Is(err, errOverSize) {
		return &channel.Error{Message: i18n.Of(errOverSize), Permanent: true}
	}
	words, _, _ := strings.Cut(err.Error(), ", affected message ID")
	failure := &channel.Error{Message: i18n.Plain(tmpl.OneLine(secret.Hide(words, password), maxWords))}
	if refused, ok := errors.AsType[*mail.SendError](err); ok {
		// Code 0 is a lost connection.
		failure.Permanent = refused.ErrorCode() >= 500
		failure.PartOnly = refused.Reason == mail.ErrSMTPRcptTo && refused.ErrorCode() != 0
	} else if refused, ok := errors.AsType[*textproto.Error](err); ok {
		failure.Permanent = refused.Code >= 500
	} else {
		// What is not the network's fault is a setting's: no STARTTLS, a bad certificate.
		_, network := errors.AsType[net.Error](err)
		failure.Permanent = !network && ctx.Err() == nil && !errors.Is(err, io.EOF)
	}
	return failure
}

// helo is a host as SMTP writes it. Strict servers refuse the machine's own name, which is seldom a domain.
func helo(host string) string {
	switch ip, err := netip.ParseAddr(host); {
	case err == nil && ip.Is6():
		return "[IPv6:" + host + "]"
	case err == nil:
		return "[" + host + "]"
	case !strings.Contains(host, "."):
		return "[127.0.0.1]"
	}
	return host
}

func (c *Config) options(password, origin string) []mail.Option {
	options := []mail.Option{
		mail.WithTimeout(channel.Timeout), mail.WithHELO(helo(origin)),
		mail.WithTLSConfig(&tls.Config{ServerName: c.Host, RootCAs: c.roots, MinVersion: tls.VersionTLS12}),
	}
	auth := mail.WithSMTPAuth(mail.SMTPAuthAutoDiscover)
	switch c.Security {
	case TLS:
		options = append(options, mail.WithSSL())
	case None:
		options = append(options, mail.WithTLSPolicy(mail.NoTLS))
		auth = mail.WithOpportunisticSMTPAuth(mail.SMTPAuthCramMD5, mail.SMTPAuthPlainNoEnc, mail.SMTPAuthLoginNoEnc)
	}
	if c.OAuth != nil {
		auth = mail.WithSMTPAuth(mail.SMTPAuthXOAUTH2)
	}
	if c.Username != "" {
		options = append(options, auth, mail.WithUsername(c.Username), mail.WithPassword(password))
	}
	return append(options, mail.WithPort(c.Port))
}
