package placement

import (
	"slices"
	"strings"

	"belfry/internal/i18n"
)

// Kind is the class of an obstacle, named as in the API.
type Kind string

// The kinds of obstacle. The first three come from rights, which Find does not know of.
const (
	NoSchedulerUser Kind = "NO_SCHEDULER_USER"
	NotShared       Kind = "NOT_SHARED"
	NoPermission    Kind = "NO_PERMISSION"
	NoRunAsUser     Kind = "NO_RUN_AS_USER"
	NoLicense       Kind = "NO_LICENSE"
	NoCredential    Kind = "NO_CREDENTIAL"
	NoDevice        Kind = "NO_DEVICE"
	Offline         Kind = "OFFLINE"
	NoInterpreter   Kind = "NO_INTERPRETER"
	Drained         Kind = "DRAINED"
	RunAsUserBusy   Kind = "RUN_AS_USER_BUSY"
	DevicesBusy     Kind = "DEVICES_BUSY"
)

var kinds = map[Kind]struct {
	message  string
	blocking bool
}{
	NoSchedulerUser: {i18n.Mark("no pool is named, and no scheduler user applies to the owner's team, to this script or to everyone"), true},
	NotShared:       {i18n.Mark("a pool, run-as user or scheduler user that is named is gone, or not available to the owner"), true},
	NoPermission:    {i18n.Mark("the scheduler user's role has no permission to run"), true},
	NoRunAsUser:     {i18n.Mark("there is no run-as user to run under; only an admin may name a pool alone"), true},
	NoLicense:       {i18n.Mark("no run-as user has a runner licence"), true},
	NoCredential:    {i18n.Mark("no run-as user has a credential for any of the devices"), true},
	NoDevice:        {i18n.Mark("no device is enrolled in the pool"), false},
	Offline:         {i18n.Mark("every device is offline"), false},
	NoInterpreter:   {i18n.Mark("no online device has the interpreter"), false},
	Drained:         {i18n.Mark("every online device is drained"), false},
	RunAsUserBusy:   {i18n.Mark("every run-as user is running another script"), false},
	DevicesBusy:     {i18n.Mark("every device is busy"), false},
}

// Obstacle is something that keeps a script from starting.
type Obstacle struct {
	Kind Kind
	// Subject names what is concerned, and may be empty.
	Subject string
}

// Blocking reports whether the set-up is at fault, so that waiting would not help.
func (o *Obstacle) Blocking() bool { return kinds[o.Kind].blocking }

// Text says what is in the way.
func (o *Obstacle) Text() i18n.Text {
	cause := i18n.Word(kinds[o.Kind].message)
	if o.Subject == "" {
		return cause
	}
	return i18n.Say("%s (%s)", cause, o.Subject)
}

// list names the first few distinct items.
func list[T any](items []T, name func(T) string) string {
	const most = 5
	var names []string
	for _, item := range items {
		switch n := name(item); {
		case slices.Contains(names, n):
		case len(names) == most:
			return strings.Join(names, ", ") + ", …"
		default:
			names = append(names, n)
		}
	}
	return strings.Join(names, ", ")
}
