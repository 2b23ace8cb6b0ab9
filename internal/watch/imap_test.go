package watch

import (
	"bufio"
	"encoding/base64"
	"fmt"
	"io"
	"math"
	"net"
	"strings"
	"testing"

	"github.com/emersion/go-imap/v2"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"belfry/internal/api"
)

func TestARangeOfBillionsOfMailsGivesAHundred(t *testing.T) {
	all := imap.UIDSet{{Start: 3, Stop: 4}, {Start: 9, Stop: math.MaxUint32}}
	unread := uidsAbove(all, 3)
	require.Len(t, unread.first(), maxMails)
	assert.Equal(t, []imap.UID{4, 9, 10}, unread.first()[:3])
	require.Len(t, unread.latest(), maxMails)
	assert.EqualValues(t, math.MaxUint32, unread.latest()[0])
	assert.Equal(t, math.MaxUint32-7, unread.count())
	assert.Empty(t, uidsAbove(all[:1], 4), "a range that is open at its end always has the last mail")
}

func TestAMailServerThatNeverStopsIsCutOff(t *testing.T) {
	near, far := net.Pipe()
	defer func() { _ = near.Close() }()
	go func() {
		for chunk := make([]byte, 1<<20); ; {
			if _, err := far.Write(chunk); err != nil {
				return
			}
		}
	}()
	read, err := io.Copy(io.Discard, &boundedConn{Conn: near})
	assert.Equal(t, errLongSession, err)
	assert.LessOrEqual(t, read, int64(maxSession))
}

// commandsOf signs in at a server that offers some capabilities and agrees to everything, and returns what the server heard.
func commandsOf(t *testing.T, m mailbox, capabilities string) (string, error) {
	near, far := net.Pipe()
	heard := make(chan string)
	go func() {
		var commands []string
		_, _ = fmt.Fprintf(far, "* OK [CAPABILITY IMAP4rev1 %s] ready\r\n", capabilities)
		for lines := bufio.NewScanner(far); lines.Scan(); {
			tag, command, _ := strings.Cut(lines.Text(), " ")
			commands = append(commands, command)
			_, _ = fmt.Fprintf(far, "%s OK [CAPABILITY IMAP4rev1 %s] done\r\n", tag, capabilities)
		}
		heard <- strings.Join(commands, "\n")
	}()
	m.Username = "ann"
	m.Security = api.SMTPSecurityNone
	_, err := m.fetchOver(near, visit{credential: "hush"})
	require.NoError(t, near.Close())
	return <-heard, err
}

func TestAMailboxSignsInAsItsServerAllows(t *testing.T) {
	heard, err := commandsOf(t, mailbox{}, "ID")
	require.NoError(t, err)
	assert.Regexp(t, `(?s)^LOGIN "ann" "hush"\nID \("name" "Belfry"\)\nEXAMINE`, heard)

	heard, err = commandsOf(t, mailbox{}, "LOGINDISABLED")
	assert.ErrorContains(t, err, "takes no password")
	assert.Empty(t, heard)

	heard, err = commandsOf(t, mailbox{Connection: "M365"}, "LOGINDISABLED SASL-IR AUTH=XOAUTH2")
	require.NoError(t, err)
	token := base64.StdEncoding.EncodeToString([]byte("user=ann\x01auth=Bearer hush\x01\x01"))
	assert.True(t, strings.HasPrefix(heard, "AUTHENTICATE XOAUTH2 "+token+"\nEXAMINE"), heard)
}

func TestARefusedTokenIsNoticed(t *testing.T) {
	near, far := net.Pipe()
	defer func() { _ = near.Close() }()
	go func() {
		_, _ = fmt.Fprint(far, "* OK [CAPABILITY IMAP4rev1 SASL-IR AUTH=XOAUTH2] ready\r\n")
		for lines := bufio.NewScanner(far); lines.Scan(); {
			_, _ = fmt.Fprintf(far, "%s NO expired\r\n", strings.Fields(lines.Text())[0])
		}
	}()
	m := mailbox{Connection: "M365", Security: api.SMTPSecurityNone}
	folder, err := m.fetchOver(near, visit{credential: "hush"})
	assert.ErrorContains(t, err, "expired")
	assert.True(t, folder.signInFailed)
}
