package queue

import (
	"errors"
	"testing"
	"time"

	"belfry/ent"
	"belfry/ent/execution"
	"belfry/internal/api"
	"belfry/internal/apperr"
	"belfry/internal/device/placement"
	"belfry/internal/run"
	"belfry/internal/runner/wire"
)

func TestWhichFailuresAreRetried(t *testing.T) {
	for _, c := range []struct {
		name      string
		execution ent.Execution
		code      string
		retried   bool
	}{
		{"an exit code", ent.Execution{ReasonCode: reasonFailed, SafeToRepeat: true}, reasonFailed, false},
		{"a timeout", ent.Execution{ReasonCode: run.ReasonTimeout}, run.ReasonTimeout, false},
		{"a timeout, safe to repeat", ent.Execution{ReasonCode: run.ReasonTimeout, SafeToRepeat: true}, run.ReasonTimeout, true},
		{"a shutdown, safe to repeat", ent.Execution{ReasonCode: reasonInterrupted, SafeToRepeat: true}, reasonInterrupted, true},
		{"lost", ent.Execution{Lost: true, ReasonCode: reasonUnknown}, reasonUnknown, false},
		{"lost, safe to repeat", ent.Execution{Lost: true, ReasonCode: reasonUnknown, SafeToRepeat: true}, reasonUnknown, true},
		{"lost, and reported late", ent.Execution{Lost: true, ReasonCode: reasonFailed}, reasonUnknown, false},
	} {
		if got := failureOf(&c.execution); got.Code != c.code || got.Transient != c.retried {
			t.Errorf("%s: code %s, retried %t", c.name, got.Code, got.Transient)
		}
	}
}

func TestWhichReportsAreAwaited(t *testing.T) {
	l := &link{deviceID: "device", session: "now"}
	for _, c := range []struct {
		name      string
		execution *ent.Execution
		want      bool
	}{
		{"running", &ent.Execution{DeviceID: "device", Session: "now", Status: execution.StatusRUNNING}, true},
		{"given up", &ent.Execution{DeviceID: "device", Session: "now", Status: execution.StatusFAILED, ReasonCode: reasonUnknown}, true},
		{"reported before", &ent.Execution{DeviceID: "device", Session: "now", Status: execution.StatusCOMPLETED}, false},
		{"another device's", &ent.Execution{DeviceID: "other", Session: "now", Status: execution.StatusRUNNING}, false},
		{"an earlier process's", &ent.Execution{DeviceID: "device", Session: "earlier", Status: execution.StatusRUNNING}, false},
		{"deleted", nil, false},
	} {
		if got := l.awaitsReport(c.execution); got != c.want {
			t.Errorf("%s: got %t", c.name, got)
		}
	}
}

func TestWhichWaitersNeedTending(t *testing.T) {
	now := time.Date(2027, 1, 5, 9, 0, 0, 0, time.UTC)
	busy := &placement.Obstacle{Kind: placement.DevicesBusy}
	for _, c := range []struct {
		name              string
		left              time.Duration
		shownPlace, place int
		obstacle          *placement.Obstacle
		want              bool
	}{
		{"nothing changed", time.Minute, 2, 2, busy, false},
		{"moved up", time.Minute, 2, 1, busy, true},
		{"moved up far back", time.Minute, placesShown + 2, placesShown + 1, busy, false},
		{"another obstacle", time.Minute, 2, 2, &placement.Obstacle{Kind: placement.Offline}, true},
		{"at its deadline", 0, 2, 2, busy, true},
	} {
		e := &ent.Execution{QueuedUntil: now.Add(c.left), ReasonMessage: waitMessage(c.shownPlace, busy)}
		if got := (waiter{e, c.place, c.obstacle}).needsTending(now); got != c.want {
			t.Errorf("%s: got %t", c.name, got)
		}
	}
}

func TestAServersOwnOutageIsNotListening(t *testing.T) {
	var a attention
	now := time.Date(2027, 1, 5, 9, 0, 0, 0, time.UTC)
	for i, pass := range []struct{ after, want time.Duration }{
		{0, 0},
		{time.Second, time.Second},
		{wire.SilenceLimit, time.Second + wire.SilenceLimit},
		{wire.SilenceLimit + time.Millisecond, 0},
		{time.Second, time.Second},
	} {
		now = now.Add(pass.after)
		if got := a.record(now, now); got != pass.want {
			t.Errorf("pass %d: has listened for %s, want %s", i, got, pass.want)
		}
	}
}

func TestUploadsAreJoinedAndLimited(t *testing.T) {
	u := &upload{}
	for _, name := range []string{"a", "a", "b"} {
		if err := u.add(&wire.File{Name: name, Data: []byte(name)}); err != nil {
			t.Fatal(err)
		}
	}
	if len(u.files) != 2 || string(u.files[0].Data) != "aa" {
		t.Errorf("files: %+v", u.files)
	}
	for name, over := range map[string]*upload{
		"not held":  nil,
		"too large": {size: wire.MaxFileBytes},
		"too many":  {files: make([]wire.File, wire.MaxFiles)},
	} {
		if err := over.add(&wire.File{Name: "c", Data: []byte("c")}); !errors.Is(err, errOverLimit) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestOptionsAreChecked(t *testing.T) {
	for field, in := range map[string]api.ScriptTargetInput{
		"priority":      {Priority: new(maxPriority + 1)},
		"version":       {Version: new(0)},
		"queueTimeout":  {QueueTimeout: new(time.Millisecond)},
		"inputs.1.name": {Inputs: []*api.ScriptValueInput{{Name: "DAY"}, {Name: "DAY"}}},
	} {
		if refusal := apperr.As(checkOptions(in)); refusal == nil || refusal.Field != field {
			t.Errorf("%s: got %v", field, refusal)
		}
	}
	if err := checkOptions(api.ScriptTargetInput{Priority: new(-maxPriority), Version: new(1)}); err != nil {
		t.Error(err)
	}
}
