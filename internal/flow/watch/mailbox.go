package watch

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/emersion/go-imap/v2"
	"github.com/emersion/go-imap/v2/imapclient"
	_ "github.com/emersion/go-message/charset" // mail in other encodings than UTF-8
	"github.com/emersion/go-message/mail"
	"github.com/samber/lo"

	"belfry/internal/api"
	"belfry/internal/apperr"
	"belfry/internal/flow/plan"
	"belfry/internal/handler"
	"belfry/internal/netguard"
	"belfry/internal/schedule/private"
	"belfry/internal/secret"
	"belfry/internal/source/doctext"
	"belfry/internal/tmpl"
	"belfry/internal/tmpl/markup"
)

const (
	// mailStart is how much of a mail is read, in bytes.
	mailStart = 128 << 10
	mailLimit = 2 * time.Minute
)

type mailbox struct {
	Host     string           `json:"host"`
	Port     int              `json:"port"`
	Security api.SMTPSecurity `json:"security"`
	Username string           `json:"username"`
	Password string           `json:"password,omitempty"`
	Folder   string           `json:"folder,omitempty"`
}

// account ties a password to its server, so that an edit cannot send it elsewhere.
func (m *mailbox) account() string {
	return fmt.Sprintln(strings.ToLower(m.Host), m.Port, m.Security, m.Username)
}

func (m *mailbox) password(box *secret.Box, sealed []byte) string {
	plain, _ := box.Open(sealed) // one that cannot be read counts as not stored
	password, own := strings.CutPrefix(string(plain), m.account())
	return lo.Ternary(own, password, "")
}

// seal checks a mailbox and takes its password out.
func (m *mailbox) seal(box *secret.Box, before []byte) (_ []byte, err error) {
	var nameErr error
	m.Host, err = apperr.Name("host", m.Host)
	m.Username, nameErr = apperr.Name("username", m.Username)
	password := cmp.Or(m.Password, m.password(box, before))
	switch m.Password = ""; {
	case err != nil || nameErr != nil:
		return nil, cmp.Or(err, nameErr)
	case m.Port < 1 || m.Port > 65535:
		return nil, apperr.Invalid("port", "must be between 1 and 65535")
	case password == "":
		return nil, apperr.Invalid("password", "must be given again when the server changes")
	}
	return box.Seal([]byte(m.account() + password)), nil
}

// readMail gives the mail after the cursor, which is a UID with its validity; with none, the latest. It marks nothing as read.
func (c *check) readMail(ctx context.Context) (r reading, err error) {
	m := c.Source.Mailbox
	if c.attempt != nil {
		if err := private.Read(ctx, c.attempt, m.Username); err != nil {
			return r, err
		}
	}
	ctx, cancel := context.WithTimeout(ctx, mailLimit)
	defer cancel()
	address := net.JoinHostPort(m.Host, strconv.Itoa(m.Port))
	conn, err := netguard.DialContext(c.Trusted || c.Flows.AllowPrivate)(ctx, "tcp", address)
	if err != nil {
		return r, handler.ConnectionFailure(address, err)
	}
	context.AfterFunc(ctx, func() { _ = conn.Close() })
	password := m.password(c.Box, c.sealed)
	if r, err = c.fetchMail(conn, password); err == nil {
		return r, nil
	} else if _, refused := errors.AsType[*imap.Error](err); refused {
		return r, apperr.Invalid("", "%s", secret.Hide(err.Error(), password))
	}
	return r, handler.ConnectionFailure(address, err)
}

func (m *mailbox) open(conn net.Conn) (*imapclient.Client, error) {
	options := &imapclient.Options{TLSConfig: &tls.Config{ServerName: m.Host, MinVersion: tls.VersionTLS12}}
	switch m.Security {
	case api.SMTPSecurityStarttls:
		return imapclient.NewStartTLS(conn, options)
	case api.SMTPSecurityTLS:
		encrypted := tls.Client(conn, options.TLSConfig)
		return imapclient.New(encrypted, options), encrypted.Handshake()
	}
	return imapclient.New(conn, options), nil
}

func (c *check) fetchMail(conn net.Conn, password string) (r reading, err error) {
	m := c.Source.Mailbox
	client, err := m.open(conn)
	if err == nil {
		err = client.Login(m.Username, password).Wait()
	}
	if err != nil {
		return r, err
	}
	folder, err := client.Select(cmp.Or(m.Folder, "INBOX"), &imap.SelectOptions{ReadOnly: true}).Wait()
	if err != nil {
		return r, err
	}
	validity := fmt.Sprint(folder.UIDValidity)
	last, _ := strconv.ParseUint(c.state.Cursor[1], 10, 32)
	known := c.state.Cursor[0] == validity
	last = lo.Ternary(known, last, 0)
	found, err := client.UIDSearch(&imap.SearchCriteria{UID: []imap.UIDSet{{{Start: imap.UID(last + 1)}}}}, nil).Wait()
	if err != nil {
		return r, err
	}
	// A range that is open at its end always has the last mail.
	uids := lo.Filter(found.AllUIDs(), func(uid imap.UID, _ int) bool { return uint64(uid) > last })
	slices.Sort(uids)
	uids = lo.Ternary(known, lo.Slice(uids, 0, maxNews), uids[max(0, len(uids)-maxNews):])
	if r.cursor = [2]string{validity, fmt.Sprint(max(last, uint64(lo.Max(uids))))}; len(uids) == 0 {
		return r, nil
	}
	section := &imap.FetchItemBodySection{Peek: true, Partial: &imap.SectionPartial{Size: mailStart}}
	mails, err := client.Fetch(imap.UIDSetNum(uids...), &imap.FetchOptions{UID: true, BodySection: []*imap.FetchItemBodySection{section}}).Collect()
	for _, fetched := range mails {
		r.items = append(r.items, mailItem(fmt.Sprint(validity, " ", fetched.UID), fetched.FindBodySection(section)))
	}
	return r, err
}

// mailItem takes what can be read of a mail that may be cut or malformed.
func mailItem(key string, source []byte) item {
	var m struct {
		From    string `json:"from"`
		Subject string `json:"subject"`
		Date    string `json:"date"`
		Text    string `json:"text"`
	}
	if reader, _ := mail.CreateReader(bytes.NewReader(source)); reader != nil {
		m.From, _ = reader.Header.Text("From")
		m.Subject, _ = reader.Header.Subject()
		m.Date = reader.Header.Get("Date")
		if messageID := reader.Header.Get("Message-Id"); messageID != "" {
			key = messageID + m.Date + m.Subject
		}
		for part, _ := reader.NextPart(); part != nil && m.Text == ""; part, _ = reader.NextPart() {
			kind := strings.ToLower(cmp.Or(part.Header.Get("Content-Type"), "text/plain"))
			if _, inline := part.Header.(*mail.InlineHeader); inline && strings.HasPrefix(kind, "text/") {
				text, _ := io.ReadAll(part.Body)
				m.Text = tmpl.OneLine(lo.Ternary(strings.HasPrefix(kind, "text/html"), doctext.HTMLText(string(text), nil), string(text)), maxSummary)
			}
		}
	}
	return item{key, plan.Encode(m), "**" + markup.Inline(tmpl.OneLine(cmp.Or(m.Subject, "…"), 300)) + "** · " + markup.Inline(tmpl.OneLine(m.From, 200))}
}
