package live

import (
	"context"
	"crypto/rand"
	"database/sql"
	"encoding/json"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/jackc/pgx/v5"
)

const (
	channel = "belfry_live"
	// A NOTIFY payload must stay under 8,000 bytes, its header included.
	chunkSize = 7800
	// The pause between two sends lets the changes of a burst share one.
	sendPause      = 10 * time.Millisecond
	reconnectPause = 500 * time.Millisecond
	pingAfter      = 20 * time.Second
)

// A notification is its sender, its number, one of these marks and a chunk of JSON, with blanks between them.
const (
	moreChunks = "+"
	lastChunk  = "."
)

// batch is what one send carries.
type batch struct {
	Changes []Change `json:"changes"`
	// Lost says that the sender dropped changes before these.
	Lost bool `json:"lost,omitempty"`
}

type outbox struct {
	mu      sync.Mutex
	waiting batch
	signal  chan struct{}
}

func (o *outbox) add(changes []Change) {
	o.mu.Lock()
	if len(o.waiting.Changes) > ringSize {
		o.waiting = batch{Lost: true}
	}
	o.waiting.Changes = append(o.waiting.Changes, changes...)
	o.mu.Unlock()
	select {
	case o.signal <- struct{}{}:
	default:
	}
}

func (o *outbox) take() batch {
	o.mu.Lock()
	defer o.mu.Unlock()
	taken := o.waiting
	o.waiting = batch{}
	return taken
}

// Relay joins the bus to those of the other instances on one PostgreSQL database, by LISTEN
// and NOTIFY. Call it before the first Publish. The returned function sends what is left, and stops.
func (b *Bus) Relay(ctx context.Context, url string, pool *sql.DB) (stop func(), err error) {
	conn, err := listen(ctx, url)
	if err != nil {
		return nil, err
	}
	b.outbox = &outbox{signal: make(chan struct{}, 1)}
	r := &relay{bus: b, url: url, pool: pool, origin: rand.Text()}
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	var running sync.WaitGroup
	running.Go(func() { r.sendAll(ctx) })
	running.Go(func() { r.receiveAll(ctx, conn) })
	return func() { cancel(); running.Wait() }, nil
}

type relay struct {
	bus    *Bus
	url    string
	pool   *sql.DB
	origin string
}

func listen(ctx context.Context, url string) (*pgx.Conn, error) {
	conn, err := pgx.Connect(ctx, url)
	if err != nil {
		return nil, err
	}
	if _, err := conn.Exec(ctx, "LISTEN "+channel); err != nil {
		_ = conn.Close(ctx)
		return nil, err
	}
	return conn, nil
}

func (r *relay) sendAll(ctx context.Context) {
	lost := false
	for ctx.Err() == nil {
		select {
		case <-r.bus.outbox.signal:
		case <-ctx.Done():
		}
		if next := r.bus.outbox.take(); len(next.Changes) > 0 {
			next.Lost = next.Lost || lost
			lost = r.send(context.WithoutCancel(ctx), next) != nil
			time.Sleep(sendPause)
		}
	}
}

// send splits a batch into notifications of one transaction, which arrive together and in order.
func (r *relay) send(ctx context.Context, next batch) error {
	rest, err := json.Marshal(next)
	if err != nil {
		return err
	}
	var chunks []string
	for len(rest) > 0 {
		n, mark := len(rest), lastChunk
		if n > chunkSize {
			n, mark = chunkSize, moreChunks
			for !utf8.RuneStart(rest[n]) {
				n--
			}
		}
		// The number keeps PostgreSQL from folding two equal chunks into one.
		chunks = append(chunks, fmt.Sprintf("%s %d %s %s", r.origin, len(chunks), mark, rest[:n]))
		rest = rest[n:]
	}
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	_, err = r.pool.ExecContext(ctx, `SELECT pg_notify($1, chunk), set_config('synchronous_commit', 'off', true)
		FROM unnest($2::text[]) chunk`, channel, chunks)
	return err
}

func (r *relay) receiveAll(ctx context.Context, conn *pgx.Conn) {
	for {
		err := r.receive(ctx, conn)
		_ = conn.Close(context.WithoutCancel(ctx))
		if ctx.Err() == nil {
			slog.Warn("lost the connection for live changes; reconnecting", "error", err)
		}
		for err != nil {
			select {
			case <-ctx.Done():
				return
			case <-time.After(reconnectPause):
				conn, err = listen(ctx, r.url)
			}
		}
		r.bus.lose()
	}
}

func (r *relay) receive(ctx context.Context, conn *pgx.Conn) error {
	var text []byte
	for {
		quiet, cancel := context.WithTimeout(ctx, pingAfter)
		note, err := conn.WaitForNotification(quiet)
		cancel()
		if err != nil {
			// Silence is fine as long as the server still answers.
			ping, cancel := context.WithTimeout(ctx, pingAfter)
			err = conn.Ping(ping)
			cancel()
			if err != nil {
				return err
			}
			continue
		}
		parts := strings.SplitN(note.Payload, " ", 4)
		if len(parts) < 4 || parts[0] == r.origin {
			continue
		}
		mark, chunk := parts[2], parts[3]
		text = append(text, chunk...)
		if mark == moreChunks {
			continue
		}
		var got batch
		if err := json.Unmarshal(text, &got); err != nil || got.Lost {
			r.bus.lose()
		}
		r.bus.deliver(got.Changes)
		text = text[:0]
	}
}
