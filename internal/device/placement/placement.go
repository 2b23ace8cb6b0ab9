// Package placement decides on which device, and under which run-as user, a script runs, or why
// it cannot. It works on a snapshot and stores nothing.
package placement

import (
	"encoding/json"
	"slices"
)

// Device is a device whose token is valid.
type Device struct {
	ID, Name, PoolID string
	Online           bool
	// Drained is also set while its runner shuts down.
	Drained      bool
	Slots, Load  int
	Interpreters []string
}

func (d *Device) free() int { return d.Slots - d.Load }

// RunAsUser runs one script at a time.
type RunAsUser struct {
	ID, Name        string
	Licensed, Busy  bool
	DefaultDeviceID string
	// Accounts holds its credentials, by device id.
	Accounts map[string]string
}

// Route says where a script may run. It is stored with each execution.
type Route struct {
	Interpreter string   `json:"interpreter,omitempty"`
	Pools       []string `json:"pools,omitempty"`
	// OwnedPools win a tie.
	OwnedPools []string `json:"ownedPools,omitempty"`
	// RunAsUsers are tried in order. With none, the script runs under the runner's own account.
	RunAsUsers []string `json:"runAsUsers,omitempty"`
}

// String is the stored form. Equal routes have equal text.
func (r Route) String() string {
	text, _ := json.Marshal(r) // strings always encode
	return string(text)
}

// ParseRoute reads the stored form. A damaged one leads to no device.
func ParseRoute(text string) (r Route) {
	if json.Unmarshal([]byte(text), &r) != nil {
		return Route{}
	}
	return r
}

// Competes reports whether two routes wait for some of the same things.
func (r Route) Competes(other Route) bool {
	shared := func(a, b []string) bool {
		return slices.ContainsFunc(a, func(id string) bool { return slices.Contains(b, id) })
	}
	return shared(r.Pools, other.Pools) || shared(r.RunAsUsers, other.RunAsUsers)
}

// Fleet is the devices and run-as users at one moment.
type Fleet struct {
	// Devices are in the order in which ties are broken.
	Devices    []*Device
	RunAsUsers map[string]*RunAsUser
}

// FreeSlots counts the slots that could be filled now.
func (f *Fleet) FreeSlots() (n int) {
	for _, d := range f.Devices {
		if d.Online && !d.Drained {
			n += max(d.free(), 0)
		}
	}
	return n
}

// Spot is a device, and the run-as user to run under there.
type Spot struct {
	Device *Device
	// User is nil for the runner's own account.
	User *RunAsUser
}

// Take occupies the spot in its fleet.
func (s Spot) Take() {
	s.Device.Load++
	if s.User != nil {
		s.User.Busy = true
	}
}

func (s Spot) isDefault() bool { return s.User != nil && s.User.DefaultDeviceID == s.Device.ID }

// Find returns the best free spot on a route: a run-as user's default device, or else the device
// with the most free slots. When there is none, it returns the first condition that no spot meets.
func (f *Fleet) Find(route Route) (Spot, *Obstacle) {
	users, obstacle := f.licensed(route)
	if obstacle != nil {
		return Spot{}, obstacle
	}
	var spots []Spot
	for _, user := range users {
		for _, device := range f.Devices {
			if spot := (Spot{device, user}); spot.isDefault() || slices.Contains(route.Pools, device.PoolID) {
				spots = append(spots, spot)
			}
		}
	}
	if len(spots) == 0 {
		return Spot{}, &Obstacle{Kind: NoDevice}
	}

	for _, condition := range []struct {
		unmet   Kind
		holds   func(Spot) bool
		subject func(Spot) string
	}{
		{NoCredential, func(s Spot) bool { return s.User == nil || s.User.Accounts[s.Device.ID] != "" }, userName},
		{Offline, func(s Spot) bool { return s.Device.Online }, deviceName},
		{
			NoInterpreter,
			func(s Spot) bool {
				return route.Interpreter == "" || slices.Contains(s.Device.Interpreters, route.Interpreter)
			},
			func(Spot) string { return route.Interpreter },
		},
		{Drained, func(s Spot) bool { return !s.Device.Drained }, deviceName},
		{RunAsUserBusy, func(s Spot) bool { return s.User == nil || !s.User.Busy }, userName},
		{DevicesBusy, func(s Spot) bool { return s.Device.free() > 0 }, deviceName},
	} {
		if !slices.ContainsFunc(spots, condition.holds) {
			return Spot{}, &Obstacle{Kind: condition.unmet, Subject: list(spots, condition.subject)}
		}
		spots = slices.DeleteFunc(spots, func(s Spot) bool { return !condition.holds(s) })
	}
	return best(spots, route), nil
}

// licensed returns the route's run-as users that hold a licence, or one nil for a route without any.
func (f *Fleet) licensed(route Route) ([]*RunAsUser, *Obstacle) {
	if len(route.RunAsUsers) == 0 {
		return []*RunAsUser{nil}, nil
	}
	var users, unlicensed []*RunAsUser
	for _, id := range route.RunAsUsers {
		if user := f.RunAsUsers[id]; user != nil && user.Licensed {
			users = append(users, user)
		} else if user != nil {
			unlicensed = append(unlicensed, user)
		}
	}
	switch {
	case len(users) > 0:
		return users, nil
	case len(unlicensed) > 0:
		return nil, &Obstacle{Kind: NoLicense, Subject: list(unlicensed, func(u *RunAsUser) string { return u.Name })}
	default:
		return nil, &Obstacle{Kind: NoRunAsUser}
	}
}

func best(spots []Spot, route Route) Spot {
	if i := slices.IndexFunc(spots, Spot.isDefault); i >= 0 {
		return spots[i]
	}
	owned := func(s Spot) bool { return slices.Contains(route.OwnedPools, s.Device.PoolID) }
	chosen := spots[0]
	for _, s := range spots[1:] {
		more := s.Device.free() - chosen.Device.free()
		winsTie := more == 0 && owned(s) && !owned(chosen)
		if more > 0 || winsTie {
			chosen = s
		}
	}
	return chosen
}

func deviceName(s Spot) string { return s.Device.Name }

func userName(s Spot) string { return s.User.Name }
