package channeltest

import (
	"bytes"
	"crypto/tls"
	"encoding/base64"
	"io"
	"mime"
	"mime/multipart"
	"net"
	"net/mail"
	"net/textproto"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/emersion/go-sasl"
	"github.com/emersion/go-smtp"
	"github.com/stretchr/testify/require"
)

// Password is the one that a Mailbox accepts, with any user name.
const Password = "pa55word-of-the-box"

// Mail is a message that a Mailbox took.
type Mail struct {
	To      string
	Header  mail.Header
	Subject string
	// Parts are the decoded leaves, by file name, or by media type when they have none.
	Parts map[string]string
	TLS   bool
	// Hello is the name with which the sender greeted.
	Hello string
}

// Mailbox is a real SMTP server on loopback.
type Mailbox struct {
	Port int

	mu      sync.Mutex
	mails   []Mail
	refused map[string]int
	// maxSize is a limit that the server does not announce, or 0.
	maxSize int
}

// StartMailbox serves until the test ends. With a config it offers STARTTLS, or, if implicit, speaks only TLS.
func StartMailbox(t testing.TB, config *tls.Config, implicit bool) *Mailbox {
	return startMailbox(t, config, implicit, 0)
}

// StartSmallMailbox refuses mails of more than maxSize bytes. It may announce that with SIZE.
func StartSmallMailbox(t testing.TB, maxSize int, announced bool) *Mailbox {
	if announced {
		return startMailbox(t, nil, false, maxSize)
	}
	box := startMailbox(t, nil, false, 0)
	box.Limit(maxSize)
	return box
}

func startMailbox(t testing.TB, config *tls.Config, implicit bool, announcedSize int) *Mailbox {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	box := &Mailbox{Port: listener.Addr().(*net.TCPAddr).Port, refused: map[string]int{}}
	server := smtp.NewServer(smtp.BackendFunc(func(conn *smtp.Conn) (smtp.Session, error) {
		return &session{box: box, conn: conn}, nil
	}))
	server.AllowInsecureAuth = true
	server.MaxMessageBytes = int64(announcedSize)
	server.TLSConfig = config
	if implicit {
		listener = tls.NewListener(listener, config)
	}
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(func() {
		_ = server.Close()
		_ = listener.Close()
	})
	return box
}

// Refuse answers a recipient with an SMTP code; 0 accepts them again.
func (b *Mailbox) Refuse(recipient string, code int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.refused[recipient] = code
}

// Limit refuses mails of more than maxSize bytes once it has read them.
func (b *Mailbox) Limit(maxSize int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.maxSize = maxSize
}

func (b *Mailbox) takes(size int) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.maxSize == 0 || size <= b.maxSize
}

// Mails returns what has arrived, in order.
func (b *Mailbox) Mails() []Mail {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.Clone(b.mails)
}

type session struct {
	box  *Mailbox
	conn *smtp.Conn
	to   string
}

func (s *session) Reset()                               {}
func (s *session) Logout() error                        { return nil }
func (s *session) Mail(string, *smtp.MailOptions) error { return nil }
func (s *session) AuthMechanisms() []string             { return []string{sasl.Plain, "XOAUTH2"} }

func (s *session) Auth(mechanism string) (sasl.Server, error) {
	if mechanism == "XOAUTH2" {
		return bearer{}, nil
	}
	return sasl.NewPlainServer(func(_, _, password string) error {
		if password != Password {
			return smtp.ErrAuthFailed
		}
		return nil
	}), nil
}

// bearer takes Password as an access token.
type bearer struct{}

func (bearer) Next(response []byte) ([]byte, bool, error) {
	if !bytes.HasPrefix(response, []byte("user=")) || !bytes.HasSuffix(response, []byte("\x01auth=Bearer "+Password+"\x01\x01")) {
		return nil, true, smtp.ErrAuthFailed
	}
	return nil, true, nil
}

func (s *session) Rcpt(to string, _ *smtp.RcptOptions) error {
	s.box.mu.Lock()
	defer s.box.mu.Unlock()
	if code := s.box.refused[to]; code != 0 {
		return &smtp.SMTPError{Code: code, Message: "mailbox unavailable"}
	}
	s.to = to
	return nil
}

func (s *session) Data(r io.Reader) error {
	whole, err := io.ReadAll(r)
	if err != nil {
		return err
	}
	if !s.box.takes(len(whole)) {
		return smtp.ErrDataTooLarge
	}
	message, err := mail.ReadMessage(bytes.NewReader(whole))
	if err != nil {
		return err
	}
	got := Mail{To: s.to, Hello: s.conn.Hostname(), Header: message.Header, Parts: map[string]string{}}
	_, got.TLS = s.conn.TLSConnectionState()
	got.Subject, err = new(mime.WordDecoder).DecodeHeader(message.Header.Get("Subject"))
	if err != nil {
		return err
	}
	if err := got.read(textproto.MIMEHeader(message.Header), message.Body); err != nil {
		return err
	}
	s.box.mu.Lock()
	defer s.box.mu.Unlock()
	s.box.mails = append(s.box.mails, got)
	return nil
}

func (m *Mail) read(header textproto.MIMEHeader, body io.Reader) error {
	name, params, err := mime.ParseMediaType(header.Get("Content-Type"))
	if err != nil {
		return err
	}
	if strings.HasPrefix(name, "multipart/") {
		parts := multipart.NewReader(body, params["boundary"])
		for {
			part, err := parts.NextPart()
			if err == io.EOF {
				return nil
			} else if err != nil {
				return err
			}
			if err := m.read(part.Header, part); err != nil {
				return err
			}
		}
	}
	if header.Get("Content-Transfer-Encoding") == "base64" {
		body = base64.NewDecoder(base64.StdEncoding, body)
	}
	content, err := io.ReadAll(body)
	if params["name"] != "" {
		name, _ = new(mime.WordDecoder).DecodeHeader(params["name"])
	} else {
		content = bytes.ReplaceAll(content, []byte("\r\n"), []byte("\n"))
	}
	m.Parts[name] = string(content)
	return err
}
