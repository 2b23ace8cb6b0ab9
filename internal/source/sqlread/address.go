package sqlread

import (
	"context"
	"errors"
	"maps"
	"net"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"belfry/internal/apperr"
	"belfry/internal/netguard"
	"belfry/internal/source/sqlread/warehouse"
)

// Kind is a database engine.
type Kind string

// The engines, named as the API names them.
const (
	Postgres   Kind = "POSTGRES"
	MySQL      Kind = "MYSQL"
	SQLite     Kind = "SQLITE"
	ClickHouse Kind = "CLICKHOUSE"
	BigQuery   Kind = "BIGQUERY"
)

// Reach is how far an address may point.
type Reach int

// Each reach includes the one before.
const (
	// Public is hosts on the internet.
	Public Reach = iota
	// PrivateHosts adds loopback and private networks.
	PrivateHosts
	// Server adds this machine's files and sockets. It is for admins.
	Server
)

// Address is where a database is.
type Address struct {
	Kind Kind
	// Path is a SQLite database's file.
	Path  string
	url   *url.URL
	reach Reach
	// source is set for a warehouse.
	source warehouse.Source
}

// options are the query parameters that an address may have, each with the reach that it needs.
// Drivers know many more, some of which read this machine's files or allow several statements.
var options = map[Kind]map[string]Reach{
	Postgres: {
		"sslmode": Public, "sslnegotiation": Public, "channel_binding": Public, "target_session_attrs": Public,
		"application_name": Public, "search_path": Public, "schema": Public, "options": Public, "connect_timeout": Public,
		"host": Server, "port": Server, "user": Public, "sslrootcert": Server, "sslcert": Server, "sslkey": Server,
	},
	MySQL: {"tls": Public, "socket": Server},
}

// otherDriver is the scheme of an address that was written for another language's driver.
var otherDriver = regexp.MustCompile(`(?i)^(?:jdbc:)?(postgres(?:ql)?|mysql|mariadb)(?:2|\+\w+)?:`)

// idle are the options of other drivers that hosting services put in an address, and that mean nothing here. Text is always UTF-8.
var idle = []string{
	"pgbouncer", "connectionlimit", "pooltimeout", "statementcachesize", "preparethreshold", "supa", "workaround", "uselibpqcompat", "reconnect", "autoreconnect",
	"charset", "encoding", "clientencoding", "characterencoding", "useunicode", "collation", "parsetime", "loc", "servertimezone", "allowpublickeyretrieval",
}

// tlsMode is one way to encrypt a connection, as PostgreSQL's sslmode and the MySQL driver's tls name it.
type tlsMode struct{ postgres, mysql string }

var (
	tlsOff        = tlsMode{postgres: "disable", mysql: "false"}
	tlsPreferred  = tlsMode{postgres: "prefer", mysql: "preferred"}
	tlsUnverified = tlsMode{postgres: "require", mysql: "skip-verify"}
	tlsVerifiedCA = tlsMode{postgres: "verify-ca", mysql: "true"}
	tlsVerified   = tlsMode{postgres: "verify-full", mysql: "true"}
)

// encryption gives the mode for each value that some driver's option may have.
var encryption = map[string]tlsMode{
	"disable": tlsOff, "disabled": tlsOff, "false": tlsOff, "0": tlsOff,
	"prefer": tlsPreferred, "preferred": tlsPreferred,
	"require": tlsUnverified, "required": tlsUnverified, "noverify": tlsUnverified,
	"true": tlsUnverified, "1": tlsUnverified, "acceptinvalidcerts": tlsUnverified,
	"rejectunauthorizedfalse": tlsUnverified, "rejectunauthorizedtrue": tlsVerified, "strict": tlsVerified,
	"verifyca": tlsVerifiedCA, "verifyfull": tlsVerified, "verifyidentity": tlsVerified,
}

var notWord = regexp.MustCompile(`[\W_]+`)

// translate rewrites the options of other drivers as those that Belfry knows.
func translate(kind Kind, query url.Values) {
	bare := func(s string) string { return strings.ToLower(notWord.ReplaceAllString(s, "")) }
	// In this order a mode wins over a mere switch.
	switches := []string{"ssl", "usessl", "sslmode", "sslaccept"}
	given := maps.Clone(query)
	rank := func(key string) int { return slices.Index(switches, bare(key)) }
	for _, key := range slices.SortedFunc(maps.Keys(given), func(a, b string) int { return rank(a) - rank(b) }) {
		value := given.Get(key)
		switch mode, known := encryption[bare(value)]; {
		case slices.Contains(idle, bare(key)):
			query.Del(key)
		case bare(key) == "currentschema" && kind == Postgres:
			query.Del(key)
			query.Set("schema", value)
		case !known || rank(key) < 0:
		case kind == Postgres:
			query.Del(key)
			query.Set("sslmode", mode.postgres)
		default:
			query.Del(key)
			query.Set("tls", mode.mysql)
		}
	}
}

// maxAddress leaves room for a service account's key.
const maxAddress = 16 << 10

// Parse reads postgres://…, mysql://…, sqlite:PATH or a warehouse's address. Its errors never repeat the address.
func Parse(raw string, reach Reach) (*Address, error) {
	raw = strings.TrimSpace(raw)
	if err := apperr.Text("url", raw, maxAddress); err != nil {
		return nil, err
	}
	a := &Address{reach: reach}
	raw = otherDriver.ReplaceAllString(raw, "$1:")
	scheme, rest, _ := strings.Cut(raw, ":")
	switch strings.ToLower(scheme) {
	case "sqlite":
		return parseSQLite(rest, reach)
	case "postgres", "postgresql":
		a.Kind = Postgres
	case "mysql", "mariadb":
		a.Kind = MySQL
	default:
		a.Kind = warehouseWith(scheme)
	}
	if a.Kind == "" {
		return nil, refused("must start with postgres://, mysql://, clickhouse://, bigquery:// or sqlite:")
	}
	u, err := url.Parse(raw)
	if err != nil || u.Opaque != "" || u.Fragment != "" || strings.Contains(u.Path, "@") {
		return nil, refused("is not a valid address; write @, /, ?, # and %% in a password as %%40, %%2F, %%3F, %%23 and %%25")
	}
	a.url = u
	query, err := url.ParseQuery(u.RawQuery)
	if err != nil {
		return nil, refused("has options that cannot be read")
	}
	if kind := a.Kind.Warehouse(); kind != nil {
		a.source, err = kind.Parse(u, reach == Server)
		if err != nil {
			return nil, refused("%v", err)
		}
		return a, nil
	}
	translate(a.Kind, query)
	u.RawQuery = query.Encode()
	for key := range query {
		if need, known := options[a.Kind][key]; !known {
			return nil, refused("has an option that is not supported; the options are %s", strings.Join(slices.Sorted(maps.Keys(options[a.Kind])), ", "))
		} else if need > reach {
			return nil, refused("has the option %s, which only an admin may use", key)
		}
	}
	switch {
	case u.Hostname() == "" && !query.Has("host") && !query.Has("socket"):
		return nil, refused("has no host name")
	case strings.ContainsAny(u.Hostname(), `/\,`):
		return nil, refused("must name one host")
	case u.User.Username() == "" && query.Get("user") == "":
		return nil, refused("has no user name; write %s://USER:PASSWORD@HOST/DATABASE", u.Scheme)
	case a.database() == "":
		return nil, refused("has no database name after the host")
	}
	return a, nil
}

func parseSQLite(path string, reach Reach) (*Address, error) {
	if reach < Server {
		return nil, marked{apperr.Forbidden("only an admin can register a file on the server; upload a CSV or XLSX file instead"), ErrRefused}
	}
	path = strings.TrimPrefix(path, "//")
	if path == "" {
		return nil, refused("has no path after sqlite:")
	}
	return File(path), nil
}

// File is the address of a SQLite file.
func File(path string) *Address { return &Address{Kind: SQLite, Path: path, reach: Server} }

// String is the address without its password and options.
func (a *Address) String() string {
	if a.Kind == SQLite {
		return "sqlite:" + a.Path
	}
	shown := url.URL{Scheme: a.url.Scheme, Host: a.url.Host, Path: a.url.Path}
	if a.url.User != nil {
		shown.User = url.User(a.url.User.Username())
	}
	return shown.String()
}

func (a *Address) database() string { return strings.TrimPrefix(a.url.Path, "/") }

func (a *Address) password() string {
	password, _ := a.url.User.Password()
	return password
}

// dial connects within the address's reach, and bounds what the server can send.
func (a *Address) dial(ctx context.Context, network, addr string) (net.Conn, error) {
	if network == "unix" && a.reach < Server {
		return nil, netguard.ErrPrivate
	}
	conn, err := netguard.DialContext(a.reach > Public)(ctx, network, addr)
	if err != nil {
		return nil, err
	}
	return &boundedConn{Conn: conn, left: 4 * maxResult}, nil
}

var errTooMuch = errors.New("the answer is too large")

// boundedConn fails once too much was read. A driver holds a whole row before we see it.
type boundedConn struct {
	net.Conn
	left int
}

func (c *boundedConn) Read(p []byte) (int, error) {
	if c.left <= 0 {
		return 0, errTooMuch
	}
	n, err := c.Conn.Read(p)
	c.left -= n
	return n, err
}
