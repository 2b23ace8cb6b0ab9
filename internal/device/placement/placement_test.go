package placement

import (
	"testing"

	"github.com/stretchr/testify/require"
)

// sample is a pool with a small and a large device, a desk outside it, and two run-as users.
type sample struct {
	Fleet
	small, large, desk *Device
	ada, bob           *RunAsUser
	route              Route
}

func newSample() *sample {
	device := func(name, pool string, slots int) *Device {
		return &Device{ID: name, Name: name, PoolID: pool, Online: true, Slots: slots, Interpreters: []string{"SH"}}
	}
	user := func(name string) *RunAsUser {
		return &RunAsUser{ID: name, Name: name, Licensed: true, Accounts: map[string]string{"small": name, "large": name, "desk": name}}
	}
	s := &sample{
		small: device("small", "pool", 1), large: device("large", "pool", 3), desk: device("desk", "", 1),
		ada: user("ada"), bob: user("bob"),
		route: Route{Interpreter: "SH", Pools: []string{"pool"}, RunAsUsers: []string{"ada", "bob"}},
	}
	s.Fleet = Fleet{Devices: []*Device{s.desk, s.small, s.large}, RunAsUsers: map[string]*RunAsUser{"ada": s.ada, "bob": s.bob}}
	return s
}

func TestFind(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		name   string
		change func(*sample)
		want   string
	}{
		{"most free slots", func(*sample) {}, "ada on large"},
		{"free slots, not size", func(s *sample) { s.large.Load = 3 }, "ada on small"},
		{"default device first", func(s *sample) { s.ada.DefaultDeviceID = "small" }, "ada on small"},
		{"default device outside the pool", func(s *sample) { s.bob.DefaultDeviceID = "desk" }, "bob on desk"},
		{"busy default device", func(s *sample) { s.ada.DefaultDeviceID, s.desk.Load = "desk", 1 }, "ada on large"},
		{"next run-as user", func(s *sample) { s.ada.Busy = true }, "bob on large"},
		{"only where it has a credential", func(s *sample) { s.ada.Accounts, s.bob.Accounts = nil, map[string]string{"small": "b"} }, "bob on small"},
		{"pool alone", func(s *sample) { s.route.RunAsUsers = nil }, "on large"},
		{"owned pool wins a tie", func(s *sample) {
			s.large.Load, s.large.PoolID = 2, "own"
			s.route.Pools, s.route.OwnedPools = []string{"pool", "own"}, []string{"own"}
		}, "ada on large"},

		{"deleted run-as users", func(s *sample) { s.RunAsUsers = nil }, "NO_RUN_AS_USER "},
		{"no licence", func(s *sample) { s.ada.Licensed, s.bob.Licensed = false, false }, "NO_LICENSE ada, bob"},
		{"empty pool", func(s *sample) { s.route.Pools = []string{"other"} }, "NO_DEVICE "},
		{"no credential", func(s *sample) { s.ada.Accounts, s.bob.Licensed = nil, false }, "NO_CREDENTIAL ada"},
		{"offline", func(s *sample) { s.small.Online, s.large.Online = false, false }, "OFFLINE small, large"},
		{"no interpreter", func(s *sample) { s.route.Interpreter = "PYTHON" }, "NO_INTERPRETER PYTHON"},
		{"drained", func(s *sample) { s.small.Online, s.large.Drained = false, true }, "DRAINED large"},
		{"run-as users busy", func(s *sample) { s.ada.Busy, s.bob.Busy = true, true }, "RUN_AS_USER_BUSY ada, bob"},
		{"devices busy", func(s *sample) { s.small.Load, s.large.Load = 1, 4 }, "DEVICES_BUSY small, large"},
	} {
		s := newSample()
		c.change(s)
		var got string
		switch spot, obstacle := s.Find(s.route); {
		case obstacle != nil:
			got = string(obstacle.Kind) + " " + obstacle.Subject
		case spot.User == nil:
			got = "on " + spot.Device.Name
		default:
			got = spot.User.Name + " on " + spot.Device.Name
		}
		require.Equal(t, c.want, got, c.name)
	}
}

func TestTakingSpotsFillsTheFleetExactly(t *testing.T) {
	t.Parallel()
	fill := func(s *sample) (taken int, last Kind) {
		for {
			spot, obstacle := s.Find(s.route)
			if obstacle != nil {
				return taken, obstacle.Kind
			}
			spot.Take()
			taken++
		}
	}
	taken, last := fill(newSample())
	require.Equal(t, []any{2, RunAsUserBusy}, []any{taken, last})

	s := newSample()
	s.route.RunAsUsers = nil
	taken, last = fill(s)
	require.Equal(t, []any{4, DevicesBusy}, []any{taken, last})
}

func TestObstacleNamesAFewSubjects(t *testing.T) {
	t.Parallel()
	subject := list([]string{"a", "b", "a", "c", "d", "e", "f"}, func(s string) string { return s })
	require.Equal(t, "every device is busy (a, b, c, d, e, …)", (&Obstacle{DevicesBusy, subject}).Text().String())
}
