package netguard

import (
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"belfry/internal/apperr"
)

func TestAddressClasses(t *testing.T) {
	t.Parallel()
	for _, address := range strings.Fields(`127.0.0.1 10.1.2.3 172.31.0.1 192.168.0.1 169.254.1.1 100.64.0.1 0.0.0.0
		0.1.2.3 224.0.0.1 255.255.255.255 :: ::1 fe80::1%eth0 fd00::1 fec0::1 ff02::1 ::ffff:10.0.0.1 ::10.0.0.1
		64:ff9b::10.0.0.1 2002:a00:1::1 2001::1`) {
		assert.True(t, Private(netip.MustParseAddr(address)), address)
	}
	for _, address := range strings.Fields("8.8.8.8 172.32.0.1 100.128.0.1 2606:4700::1 ::ffff:8.8.8.8 64:ff9b::8.8.8.8") {
		assert.False(t, Private(netip.MustParseAddr(address)), address)
	}
	for host, want := range map[string]bool{"localhost": true, "a.LOCAL.": true, "nas": true, "::1": true, "example.com": false} {
		assert.Equal(t, want, PrivateHost(host), host)
	}
}

func TestGuardRefusesLoopbackByAddressAndByName(t *testing.T) {
	t.Parallel()
	var calls atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { calls.Add(1) }))
	defer server.Close()

	for _, address := range []string{server.URL, strings.Replace(server.URL, "127.0.0.1", "localhost", 1)} {
		_, err := Client(false).Get(address + "/s3cret")
		require.ErrorIs(t, Scrub(err), ErrPrivate)
		assert.NotContains(t, Scrub(err).Error(), "s3cret")
	}
	assert.Zero(t, calls.Load())

	response, err := Client(true).Get(server.URL)
	require.NoError(t, err)
	require.NoError(t, response.Body.Close())
	assert.EqualValues(t, 1, calls.Load())
}

func TestCheckURL(t *testing.T) {
	t.Parallel()
	u, err := CheckURL("url", " HTTPS://example.com/a?b=1\n")
	require.NoError(t, err)
	assert.Equal(t, "https://example.com/a?b=1", u.String())

	for _, raw := range []string{"", "example.com/s3cret", "ftp://example.com/s3cret", "http:///s3cret", "http://a:99999/s3cret", "http://a b/s3cret"} {
		_, err := CheckURL("url", raw)
		require.True(t, apperr.Is(err, apperr.CodeInvalid), raw)
		assert.NotContains(t, err.Error(), "s3cret")
	}
}

func TestRetryAfter(t *testing.T) {
	t.Parallel()
	wait := func(value string) time.Duration { return RetryAfter(http.Header{"Retry-After": {value}}) }
	for value, want := range map[string]time.Duration{
		"2": 2 * time.Second, "0.5": 500 * time.Millisecond, "1e30": maxRetryAfter, "-1": 0, "NaN": 0, "soon": 0, "": 0,
		"Mon, 01 Jan 2001 00:00:00 GMT": 0,
	} {
		assert.Equal(t, want, wait(value), value)
	}
	assert.InDelta(t, 60, wait(time.Now().Add(time.Hour).UTC().Format(http.TimeFormat)).Minutes(), 5)
}
