// Package netguard makes the outgoing connections whose address a user or a model chose.
// The address is judged as it is dialled, so neither a name nor a redirect gets round the guard.
package netguard

import (
	"context"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"syscall"
	"time"

	"belfry/internal/i18n"
)

// ErrPrivate is in the chain of the error for a refused address. Trying again cannot help.
var ErrPrivate = i18n.Errorf("the address is private, and private addresses are not allowed")

var (
	guardedClient = newClient(false)
	openClient    = newClient(true)
)

// Client returns a shared client with no timeout of its own. Copy it to change a field.
func Client(allowPrivate bool) *http.Client {
	if allowPrivate {
		return openClient
	}
	return guardedClient
}

func newClient(allowPrivate bool) *http.Client {
	transport := &http.Transport{
		DialContext:         DialContext(allowPrivate),
		ForceAttemptHTTP2:   true,
		MaxIdleConns:        2048,
		MaxIdleConnsPerHost: 512,
		IdleConnTimeout:     90 * time.Second,
		TLSHandshakeTimeout: 15 * time.Second,
	}
	// A proxy would dial in the guard's place, so only the open client uses one.
	if allowPrivate {
		transport.Proxy = http.ProxyFromEnvironment
	}
	return &http.Client{Transport: transport}
}

// DialContext returns a dialler that, unless allowPrivate, connects to public addresses only.
func DialContext(allowPrivate bool) func(ctx context.Context, network, addr string) (net.Conn, error) {
	dialer := &net.Dialer{Timeout: 30 * time.Second}
	if !allowPrivate {
		dialer.Control = func(_, address string, _ syscall.RawConn) error {
			if target, err := netip.ParseAddrPort(address); err != nil || Private(target.Addr()) {
				return ErrPrivate
			}
			return nil
		}
	}
	return dialer.DialContext
}

var (
	globalIPv6 = netip.MustParsePrefix("2000::/3")
	nat64      = netip.MustParsePrefix("64:ff9b::/96")
	// reserved are the special-purpose ranges that netip has no method for.
	reserved = []netip.Prefix{
		netip.MustParsePrefix("0.0.0.0/8"),
		netip.MustParsePrefix("100.64.0.0/10"),
		netip.MustParsePrefix("168.63.129.16/32"), // Azure's host services
		netip.MustParsePrefix("192.0.0.0/24"),
		netip.MustParsePrefix("192.0.2.0/24"),
		netip.MustParsePrefix("192.88.99.0/24"),
		netip.MustParsePrefix("198.18.0.0/15"),
		netip.MustParsePrefix("198.51.100.0/24"),
		netip.MustParsePrefix("203.0.113.0/24"),
		netip.MustParsePrefix("240.0.0.0/4"),
		netip.MustParsePrefix("2001::/23"), // includes Teredo
		netip.MustParsePrefix("2001:db8::/32"),
		netip.MustParsePrefix("2002::/16"), // 6to4
	}
)

// Private reports whether ip is anything but an ordinary address on the internet.
func Private(ip netip.Addr) bool {
	ip = ip.Unmap().WithZone("")
	if nat64.Contains(ip) {
		ip = netip.AddrFrom4([4]byte(ip.AsSlice()[12:]))
	}
	if !ip.IsGlobalUnicast() || ip.IsPrivate() || ip.Is6() && !globalIPv6.Contains(ip) {
		return true
	}
	return slices.ContainsFunc(reserved, func(p netip.Prefix) bool { return p.Contains(ip) })
}
