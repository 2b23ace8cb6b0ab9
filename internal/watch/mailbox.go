package watch

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/emersion/go-imap/v2"
	"github.com/emersion/go-imap/v2/imapclient"
	"github.com/samber/lo"

	"belfry/internal/api"
	"belfry/internal/apperr"
	"belfry/internal/httpcall"
	"belfry/internal/i18n"
	"belfry/internal/netguard"
	"belfry/internal/private"
	"belfry/internal/secret"
	"belfry/internal/tmpl"
	"belfry/internal/watch/extract"
)

const (
	// mailStart is how much of a mail is read, in bytes.
	mailStart = 128 << 10
	// maxSession is the most bytes that a server may send in one check: the mails, and the list of their numbers.
	maxSession  = 24 << 20
	mailTimeout = 2 * time.Minute
)

type mailbox struct {
	Host     string           `json:"host"`
	Port     int              `json:"port"`
	Security api.SMTPSecurity `json:"security"`
	Username string           `json:"username"`
	Password string           `json:"password,omitempty"`
	Folder   string           `json:"folder,omitempty"`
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
	return nil
}

// prepare checks a mailbox, erases its password, and returns that sealed. If it has none, the stored one is kept.
func (m *mailbox) prepare(box *secret.Box, sealedBefore []byte) ([]byte, error) {
	if err := m.check(); err != nil {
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

// readMail gives the mail that came after the cursor or, with no cursor, the latest. It marks nothing as read.
func (c *check) readMail(ctx context.Context) (r reading, err error) {
	m := c.Source.Mailbox
	if c.attempt != nil {
		if err := private.Read(ctx, c.attempt, i18n.Plain(m.Username)); err != nil {
			return r, err
		}
	}
	ctx, cancel := context.WithTimeout(ctx, mailTimeout)
	defer cancel()
	address := net.JoinHostPort(m.Host, strconv.Itoa(m.Port))
	conn, err := netguard.DialContext(c.Trusted || c.Calls.AllowPrivate)(ctx, "tcp", address)
	if err != nil {
		return r, httpcall.ConnectionFailure(address, err, secret.Masker{})
	}
	context.AfterFunc(ctx, func() { _ = conn.Close() })
	secrets, _ := c.Box.OpenSet(c.sealed, secret.Password{}) // without a password, the server refuses
	password := secrets[m.passwordKey()]
	bounded := &boundedConn{Conn: conn}
	mails, next, err := c.fetchMail(bounded, password)
	if bounded.read.Load() > maxSession {
		return r, errLongSession
	}
	if _, refused := errors.AsType[*imap.Error](err); refused {
		return r, apperr.Invalid("", "%s", i18n.Of(err).Map(secret.NewMasker(password).Hide))
	}
	if err != nil {
		return r, httpcall.ConnectionFailure(address, err, secret.NewMasker(password))
	}
	r.cursor = next
	r.items, err = extract.Mails(ctx, mails)
	return r, err
}

var errLongSession = apperr.Limit("", "the answer is over the limit of %d bytes", maxSession)

// boundedConn fails once it has read maxSession bytes, since a server need not keep to the size that was asked for.
type boundedConn struct {
	net.Conn
	read atomic.Int64
}

func (c *boundedConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	if c.read.Add(int64(n)) > maxSession {
		return 0, errLongSession
	}
	return n, err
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

func (c *check) fetchMail(conn net.Conn, password string) (mails []extract.Mail, next cursor, err error) {
	m := c.Source.Mailbox
	client, err := m.open(conn)
	if err != nil {
		return nil, cursor{}, err
	}
	if err := client.Login(m.Username, password).Wait(); err != nil {
		return nil, cursor{}, err
	}
	folder, err := client.Select(cmp.Or(m.Folder, "INBOX"), &imap.SelectOptions{ReadOnly: true}).Wait()
	if err != nil {
		return nil, cursor{}, err
	}
	validity := fmt.Sprint(folder.UIDValidity)
	known := c.state.Cursor.Version == validity
	var last uint64
	if known {
		last, _ = strconv.ParseUint(c.state.Cursor.Position, 10, 32)
	}
	found, err := client.UIDSearch(&imap.SearchCriteria{UID: []imap.UIDSet{{{Start: imap.UID(last + 1)}}}}, nil).Wait()
	if err != nil {
		return nil, cursor{}, err
	}
	ranges, _ := found.All.(imap.UIDSet)
	uids := latestUIDs(ranges)
	if known {
		uids = uidsAfter(ranges, last)
	}
	next = cursor{Version: validity, Position: fmt.Sprint(max(last, uint64(lo.Max(uids))))}
	if len(uids) == 0 {
		return nil, next, nil
	}
	section := &imap.FetchItemBodySection{Peek: true, Partial: &imap.SectionPartial{Size: mailStart}}
	options := &imap.FetchOptions{UID: true, BodySection: []*imap.FetchItemBodySection{section}}
	fetched, err := client.Fetch(imap.UIDSetNum(uids...), options).Collect()
	for _, one := range fetched {
		source := one.FindBodySection(section)
		mails = append(mails, extract.Mail{Key: fmt.Sprint(validity, " ", one.UID), Source: source[:min(len(source), mailStart)]})
	}
	return mails, next, err
}

// uidsAfter gives the first maxNews numbers above last. It does not spell the ranges out, since one may span billions.
func uidsAfter(ranges imap.UIDSet, last uint64) (uids []imap.UID) {
	for _, r := range ranges {
		for uid := max(uint64(r.Start), last+1); uid <= uint64(r.Stop) && len(uids) < maxNews; uid++ {
			uids = append(uids, imap.UID(uid))
		}
	}
	return uids
}

// latestUIDs gives the last maxNews numbers.
func latestUIDs(ranges imap.UIDSet) (uids []imap.UID) {
	for _, r := range slices.Backward(ranges) {
		for uid := r.Stop; uid >= max(r.Start, 1) && len(uids) < maxNews; uid-- {
			uids = append(uids, uid)
		}
	}
	return uids
}
