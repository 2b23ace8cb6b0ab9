//go:build unix

package chaos

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"belfry/internal/app/apptest"
	"belfry/internal/db/dbtest"
	"belfry/test/cluster"
)

// linked starts an instance on PostgreSQL behind a link, with the default lease.
func linked(t *testing.T) (*cluster.Instance, *link, *apptest.Client) {
	at := dbtest.Postgres(t)
	installation, err := cluster.Install(*binary, at, "BELFRY_LOG_LEVEL=error+1", "BELFRY_ALLOW_PRIVATE_TARGETS=true")
	require.NoError(t, err)
	connection := newLink(t, at.URL)
	instance, err := installation.Serve(connection.setting())
	require.NoError(t, err)
	t.Cleanup(instance.Kill)
	return instance, connection, &apptest.Client{T: t, URL: instance.URL, Token: instance.Token}
}

// heldReceiver answers once the channel is closed.
func heldReceiver(t *testing.T) (*apptest.Receiver, chan struct{}) {
	release := make(chan struct{})
	return apptest.NewReceiver(t, func(_ int, _ http.ResponseWriter, r *http.Request) {
		select {
		case <-release:
		case <-r.Context().Done():
		}
	}), release
}

func TestAShortCutFromTheDatabaseRepeatsNoCall(t *testing.T) {
	t.Parallel()
	const runs = 10
	holder, connection, admin := linked(t)
	receiver, release := heldReceiver(t)
	var ids []string
	for range runs {
		ids = append(ids, admin.RunNow(admin.CreateSchedule(apptest.V{"target": receiver.Target()})))
	}
	admin.Until("all calls are open", func() bool { return len(receiver.Calls()) == runs })
	other, err := holder.Another()
	require.NoError(t, err)
	t.Cleanup(other.Kill)

	connection.cut(4 * time.Second)
	close(release)
	admin.URL = other.URL
	for _, id := range ids {
		assert.EqualValues(t, 1, admin.AwaitRun(id, "COMPLETED").Get("attempts").Int())
	}
	assert.Len(t, receiver.Calls(), runs)
}

func TestAStepThatActedDuringACutIsNotDoneAgain(t *testing.T) {
	t.Parallel()
	_, connection, admin := linked(t)
	receiver, release := heldReceiver(t)
	flowID := admin.Do(`mutation($input: CreateFlowInput!) { createFlow(input: $input) { id } }`, apptest.V{"input": apptest.V{
		"name": "Order", "steps": []apptest.V{{"key": "order", "action": apptest.V{"http": apptest.V{"method": "POST", "url": receiver.URL}}}},
	}}).Get("createFlow.id").Str
	id := admin.RunNow(admin.CreateSchedule(apptest.V{"target": apptest.V{"flowId": flowID}, "policy": apptest.V{"maxRetries": 0}}))
	admin.Until("the call is open", func() bool { return len(receiver.Calls()) == 1 })

	connection.setDown(true)
	close(release)
	connection.cut(2 * time.Second)
	admin.Until("the instance is back", func() bool { return !admin.Try(`{ runs { totalCount } }`).Get("errors").Exists() })
	admin.AwaitRun(id, "COMPLETED")
	assert.Len(t, receiver.Calls(), 1)
}

func TestACallThatWasAcceptedDuringACutKeepsItsCallback(t *testing.T) {
	t.Parallel()
	_, connection, admin := linked(t)
	release := make(chan struct{})
	receiver := apptest.NewReceiver(t, func(_ int, w http.ResponseWriter, _ *http.Request) {
		<-release
		w.WriteHeader(http.StatusAccepted)
	})
	config := apptest.V{"url": receiver.URL, "callbackTimeout": 600_000}
	id := admin.RunNow(admin.CreateSchedule(apptest.V{"target": apptest.V{"handler": apptest.V{"name": "http", "config": config}}}))
	admin.Until("the call is open", func() bool { return len(receiver.Calls()) == 1 })

	connection.setDown(true)
	close(release)
	connection.cut(2 * time.Second)
	admin.Until("the instance is back", func() bool { return !admin.Try(`{ runs { totalCount } }`).Get("errors").Exists() })
	admin.AwaitRun(id, "WAITING")
	(&apptest.Client{T: t}).Request(http.MethodPost, receiver.Calls()[0].Header.Get("Belfry-Callback-Url"), []byte(`{"status":"completed"}`))
	admin.AwaitRun(id, "COMPLETED")
	assert.Len(t, receiver.Calls(), 1)
}
