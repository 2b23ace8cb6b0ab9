package watch

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"net"
	"slices"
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
	"belfry/internal/secret"
	"belfry/internal/watch/decide"
)

const (
	// maxMails is how many mails one check fetches, and mailStart how much of each, in bytes.
	maxMails  = decide.MaxNews
	mailStart = 128 << 10
	// maxSession is the most bytes that a server may send in one check: the mails, and the list of their numbers.
	maxSession  = 24 << 20
	mailTimeout = 2 * time.Minute
)

// visit is what one check asks of a mail server.
type visit struct {
	mayBePrivate bool
	credential   string
	after        decide.Cursor
	// skipsToLatest fetches the last of the new mails and counts the others. Otherwise the first are fetched, and the others wait.
	skipsToLatest bool
}

// fetchedFolder is what a visit brought.
type fetchedFolder struct {
	mails             []fetchedMail
	validity, lastUID uint32
	skipped           int
	// signInFailed comes with an error.
	signInFailed bool
}

type fetchedMail struct {
	source  []byte
	arrived time.Time
}

func (m *mailbox) fetch(ctx context.Context, v visit) (fetchedFolder, error) {
	ctx, cancel := context.WithTimeout(ctx, mailTimeout)
	defer cancel()
	masker := secret.NewMasker(v.credential)
	conn, err := netguard.DialContext(v.mayBePrivate)(ctx, "tcp", m.address())
	if err != nil {
		return fetchedFolder{}, httpcall.ConnectionFailure(m.address(), err, masker)
	}
	context.AfterFunc(ctx, func() { _ = conn.Close() })
	bounded := &boundedConn{Conn: conn}
	folder, err := m.fetchOver(bounded, v)
	_, refused := errors.AsType[*imap.Error](err)
	switch {
	case bounded.read.Load() > maxSession:
		return fetchedFolder{}, errLongSession
	case refused || apperr.As(err) != nil:
		return folder, apperr.Invalid("", "%s", i18n.Of(err).Map(masker.Hide))
	case err != nil:
		return fetchedFolder{}, httpcall.ConnectionFailure(m.address(), err, masker)
	}
	return folder, nil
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

func (m *mailbox) signIn(client *imapclient.Client, credential string) error {
	offered := client.Caps()
	switch {
	case offered == nil:
		return cmp.Or(client.WaitGreeting(), i18n.Errorf("the server did not say what it offers"))
	case m.Connection != "":
		return client.Authenticate(xoauth2{user: m.Username, token: credential})
	case offered.Has(imap.CapLoginDisabled):
		return apperr.Invalid("", "the server takes no password on this connection; choose TLS or STARTTLS, or sign in with an OAuth connection")
	}
	return client.Login(m.Username, credential).Wait()
}

// xoauth2 is the SASL mechanism by which Microsoft 365 and Gmail take an access token.
type xoauth2 struct{ user, token string }

func (x xoauth2) Start() (mechanism string, response []byte, err error) {
	return "XOAUTH2", []byte("user=" + x.user + "\x01auth=Bearer " + x.token + "\x01\x01"), nil
}

// Next ends the exchange, since a server asks again only to say why it refuses.
func (xoauth2) Next(challenge []byte) ([]byte, error) {
	return nil, apperr.Invalid("", "the server refused the token: %.300s", string(challenge))
}

func (m *mailbox) fetchOver(conn net.Conn, v visit) (fetchedFolder, error) {
	client, err := m.open(conn)
	if err != nil {
		return fetchedFolder{}, err
	}
	if err := m.signIn(client, v.credential); err != nil {
		return fetchedFolder{signInFailed: true}, err
	}
	if client.Caps().Has(imap.CapID) {
		// Some servers open no folder for a client that has not named itself. One that refuses the name may do so all the same.
		_, _ = client.ID(&imap.IDData{Name: "Belfry"}).Wait()
	}
	selected, err := client.Select(cmp.Or(m.Folder, "INBOX"), &imap.SelectOptions{ReadOnly: true}).Wait()
	if err != nil {
		return fetchedFolder{}, err
	}

	folder := fetchedFolder{validity: selected.UIDValidity}
	continues := v.after != decide.Cursor{} && v.after.UIDValidity == folder.validity
	if continues {
		folder.lastUID = v.after.LastUID
	}
	found, err := client.UIDSearch(&imap.SearchCriteria{UID: []imap.UIDSet{{{Start: imap.UID(folder.lastUID + 1)}}}}, nil).Wait()
	if err != nil {
		return fetchedFolder{}, err
	}
	all, _ := found.All.(imap.UIDSet)
	unread := uidsAbove(all, folder.lastUID)
	uids := unread.latest()
	if continues && v.skipsToLatest {
		folder.skipped = unread.count() - len(uids)
	} else if continues {
		uids = unread.first()
	}
	folder.lastUID = max(folder.lastUID, uint32(lo.Max(uids)))
	folder.mails, err = fetchMails(client, uids)
	return folder, err
}

func fetchMails(client *imapclient.Client, uids []imap.UID) ([]fetchedMail, error) {
	if len(uids) == 0 {
		return nil, nil
	}
	section := &imap.FetchItemBodySection{Peek: true, Partial: &imap.SectionPartial{Size: mailStart}}
	options := &imap.FetchOptions{UID: true, InternalDate: true, BodySection: []*imap.FetchItemBodySection{section}}
	fetched, err := client.Fetch(imap.UIDSetNum(uids...), options).Collect()
	mails := lo.Map(lo.Slice(fetched, 0, maxMails), func(one *imapclient.FetchMessageBuffer, _ int) fetchedMail {
		source := one.FindBodySection(section)
		return fetchedMail{source: source[:min(len(source), mailStart)], arrived: one.InternalDate.UTC()}
	})
	return mails, err
}

// uidRanges are the numbers of some mails, in their order. They are never spelled out, since one range may span billions.
type uidRanges []imap.UIDRange

// uidsAbove is needed because a search that is open at its end always finds the last mail.
func uidsAbove(all imap.UIDSet, last uint32) (above uidRanges) {
	for _, r := range all {
		if uint32(r.Stop) > last {
			above = append(above, imap.UIDRange{Start: max(r.Start, imap.UID(last+1)), Stop: r.Stop})
		}
	}
	return above
}

func (ranges uidRanges) count() int {
	return lo.SumBy(ranges, func(r imap.UIDRange) int { return int(r.Stop-r.Start) + 1 })
}

// first gives the first maxMails numbers.
func (ranges uidRanges) first() (uids []imap.UID) {
	for _, r := range ranges {
		for uid := uint64(r.Start); uid <= uint64(r.Stop) && len(uids) < maxMails; uid++ {
			uids = append(uids, imap.UID(uid))
		}
	}
	return uids
}

// latest gives the last maxMails numbers.
func (ranges uidRanges) latest() (uids []imap.UID) {
	for _, r := range slices.Backward(ranges) {
		for uid := r.Stop; uid >= r.Start && len(uids) < maxMails; uid-- {
			uids = append(uids, uid)
		}
	}
	return uids
}
