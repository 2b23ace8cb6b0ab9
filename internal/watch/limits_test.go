package watch

import (
	"encoding/json"
	"io"
	"math"
	"net"
	"strings"
	"testing"

	"github.com/emersion/go-imap/v2"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"belfry/internal/watch/extract"
)

func TestARangeOfBillionsOfMailsGivesAHundred(t *testing.T) {
	all := imap.UIDSet{{Start: 3, Stop: 4}, {Start: 9, Stop: math.MaxUint32}}
	after := uidsAfter(all, 3)
	require.Len(t, after, maxNews)
	assert.Equal(t, []imap.UID{4, 9, 10}, after[:3])
	latest := latestUIDs(all)
	require.Len(t, latest, maxNews)
	assert.EqualValues(t, math.MaxUint32, latest[0])
	assert.Equal(t, []imap.UID{4, 3}, latestUIDs(all[:1]))
	assert.Empty(t, uidsAfter(all[:1], 4), "a range that is open at its end always has the last mail")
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

func TestAMessageHoldsAMebibyteOfItems(t *testing.T) {
	sized := func(size int) extract.Item {
		return extract.Item{Value: json.RawMessage(`"` + strings.Repeat("a", size) + `"`)}
	}
	told := firstOf([]extract.Item{sized(2 * maxNewsSize), sized(600_000), sized(600_000)}, 10)
	require.Len(t, told, 2)
	assert.True(t, strings.HasSuffix(string(told[0].Value), `a…"`))
	assert.Len(t, told[1].Value, 600_002)
}
