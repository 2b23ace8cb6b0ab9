package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"time"

	"github.com/gorilla/websocket"

	"belfry/internal/client"
)

const (
	audience = 1000
	changes  = 20
)

func dial(address string) *websocket.Conn {
	dialer := websocket.Dialer{Subprotocols: []string{"graphql-transport-ws"}}
	conn, _, err := dialer.Dial("ws"+strings.TrimPrefix(address, "http"), nil)
	return must(conn, err)
}

// fanOut times each change from its request to its arrival on each socket.
func fanOut(connect func() *websocket.Conn, change func(n int)) (took sample) {
	arrivals := make(chan time.Time, audience)
	for range audience {
		conn := connect()
		defer func() { _ = conn.Close() }()
		go func() {
			for {
				_, message, err := conn.ReadMessage()
				if err != nil {
					return
				} else if strings.Contains(string(message), "Change ") {
					arrivals <- time.Now()
				}
			}
		}()
	}
	time.Sleep(time.Second)
	for n := range changes {
		began := time.Now()
		change(n)
		for range audience {
			took = append(took, (<-arrivals).Sub(began))
		}
		time.Sleep(200 * time.Millisecond)
	}
	return took
}

func subscribers(b *bench) {
	accepted := make(chan *websocket.Conn, 1)
	bare := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		accepted <- must(new(websocket.Upgrader).Upgrade(w, r, nil))
	}))
	defer bare.Close()
	var sockets []*websocket.Conn
	report("floor, a bare broadcast", fanOut(func() *websocket.Conn {
		conn := dial(bare.URL)
		sockets = append(sockets, <-accepted)
		return conn
	}, func(n int) {
		for _, socket := range sockets {
			check(socket.WriteJSON(fmt.Sprint("Change ", n)))
		}
	}))

	instance := b.serve(b.location())
	id := must(instance.Create(b.ctx, 1, b.receiver.URL, daily))[0]
	report("Belfry", fanOut(func() *websocket.Conn {
		conn := dial(instance.URL + "/graphql")
		check(conn.WriteJSON(client.Vars{"type": "connection_init", "payload": client.Vars{"Authorization": "Bearer " + instance.Token}}))
		check(conn.ReadJSON(new(any)))
		check(conn.WriteJSON(client.Vars{"type": "subscribe", "id": "1", "payload": client.Vars{"query": "subscription { scheduleChanged { id schedule { name state } } }"}}))
		return conn
	}, func(n int) {
		check(instance.Do(b.ctx, `mutation($id: ID!, $name: String) { updateSchedule(id: $id, input: {name: $name}) { id } }`, client.Vars{"id": id, "name": fmt.Sprint("Change ", n)}, nil))
	}))
}
