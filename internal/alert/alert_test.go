package alert

import (
	"strings"
	"testing"
	"time"

	"belfry/ent"
	entalert "belfry/ent/alert"
	entrun "belfry/ent/run"
	"belfry/internal/access"
	"belfry/internal/api"
	"belfry/internal/channel"
	"belfry/internal/config"
	"belfry/internal/i18n"
	"belfry/internal/run"
)

func TestQuietHoursEnd(t *testing.T) {
	night := &api.QuietHours{Start: "22:00", End: "07:00", TimeZone: "Europe/Berlin"}
	lunch := &api.QuietHours{Start: "12:00", End: "13:00", TimeZone: "UTC"}
	for _, c := range []struct {
		name      string
		hours     *api.QuietHours
		now, want string
	}{
		{"none are set", nil, "2027-01-05T23:00:00Z", "2027-01-05T23:00:00Z"},
		{"just before the start", night, "2027-01-05T20:59:59Z", "2027-01-05T20:59:59Z"},
		{"at the start", night, "2027-01-05T21:00:00Z", "2027-01-06T06:00:00Z"},
		{"after midnight", night, "2027-01-06T02:10:30Z", "2027-01-06T06:00:00Z"},
		{"at the end", night, "2027-01-06T06:00:20Z", "2027-01-06T06:00:20Z"},
		{"the night in which summer time begins", night, "2027-03-27T22:00:00Z", "2027-03-28T05:00:00Z"},
		{"within one day", lunch, "2027-01-05T12:30:00Z", "2027-01-05T13:00:00Z"},
		{"later that day", lunch, "2027-01-05T18:00:00Z", "2027-01-05T18:00:00Z"},
	} {
		now, err := time.Parse(time.RFC3339, c.now)
		if err != nil {
			t.Fatal(err)
		}
		if got := quietUntil(c.hours, now).Format(time.RFC3339); got != c.want {
			t.Errorf("%s: got %s, want %s", c.name, got, c.want)
		}
	}
}

func TestMaintenanceHoldsOrDropsAlerts(t *testing.T) {
	resolved := new(time.Unix(1, 0))
	for _, c := range []struct {
		name               string
		alert              ent.Alert
		told, windowIsOpen bool
		want               fate
	}{
		{name: "no window", want: send},
		{name: "open during the window", windowIsOpen: true, want: hold},
		{name: "still open after the window", alert: ent.Alert{InMaintenance: true}, want: send},
		{name: "raised and resolved in the window", alert: ent.Alert{InMaintenance: true, ResolvedAt: resolved}, windowIsOpen: true, want: drop},
		{name: "the same, and looked at after it", alert: ent.Alert{InMaintenance: true, ResolvedAt: resolved}, want: drop},
		{name: "told at its end, and resolved later", alert: ent.Alert{InMaintenance: true, ResolvedAt: resolved}, told: true, want: send},
		{name: "told before, and resolved in the window", alert: ent.Alert{ResolvedAt: resolved}, told: true, windowIsOpen: true, want: send},
	} {
		if got := fateOf(dueAlert{Alert: &c.alert, told: c.told}, c.windowIsOpen); got != c.want {
			t.Errorf("%s: got %s, want %s", c.name, got, c.want)
		}
	}
}

func TestWhichAlertsARouteCarries(t *testing.T) {
	ada := &access.Viewer{ID: "ada"}
	failure := &ent.Alert{UserID: "ada", Kind: RunFailed}
	tagged := &ent.Schedule{Tags: []string{"billing"}}
	for _, c := range []struct {
		name     string
		route    ent.AlertRoute
		owner    *access.Viewer
		schedule *ent.Schedule
		want     bool
	}{
		{name: "the owner's alert", owner: ada, want: true},
		{name: "another user's alert", owner: &access.Viewer{ID: "bob"}},
		{name: "an admin's route", owner: &access.Viewer{ID: "root", Admin: true}, want: true},
		{name: "a disabled owner"},
		{name: "a chosen kind", route: ent.AlertRoute{Kinds: []string{"RUN_FAILED"}}, owner: ada, want: true},
		{name: "another kind", route: ent.AlertRoute{Kinds: []string{"MISSED"}}, owner: ada},
		{name: "the tag", route: ent.AlertRoute{Tag: "billing"}, owner: ada, schedule: tagged, want: true},
		{name: "another tag", route: ent.AlertRoute{Tag: "sales"}, owner: ada, schedule: tagged},
		{name: "a tag, and no schedule", route: ent.AlertRoute{Tag: "billing"}, owner: ada},
	} {
		if got := matches(&c.route, c.owner, dueAlert{Alert: failure, schedule: c.schedule}); got != c.want {
			t.Errorf("%s: got %t", c.name, got)
		}
	}
}

func TestWhichRunsRaiseAlerts(t *testing.T) {
	for _, c := range []struct {
		name         string
		run          ent.Run
		deadLettered bool
		want         string
	}{
		{"completed", ent.Run{Status: entrun.StatusCOMPLETED}, false, ""},
		{"cancelled", ent.Run{Status: entrun.StatusCANCELLED}, false, ""},
		{"failed", ent.Run{Status: entrun.StatusFAILED}, false, "RUN_FAILED"},
		{"failed once too often", ent.Run{Status: entrun.StatusFAILED}, true, "RUN_FAILED DEAD_LETTER"},
		{"a failed test", ent.Run{Status: entrun.StatusFAILED, Origin: entrun.OriginTEST}, false, ""},
		{"rejected", ent.Run{Status: entrun.StatusFAILED, ReasonCode: run.ReasonDeclined}, false, ""},
		{"missed", ent.Run{Status: entrun.StatusMISSED}, false, "MISSED"},
	} {
		var kinds []string
		for _, a := range alertsFor([]run.Ended{{Run: &c.run, Schedule: &ent.Schedule{}, DeadLettered: c.deadLettered}}, nil) {
			kinds = append(kinds, string(a.Kind))
		}
		if got := strings.Join(kinds, " "); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestAnnouncement(t *testing.T) {
	s := &Service{Config: &config.Config{PublicURL: "https://belfry.example"}}
	open := func(name string) dueAlert {
		return dueAlert{Alert: &ent.Alert{
			Kind: entalert.KindRUN_FAILED, Key: name, Subject: name, RunID: name, Detail: i18n.Plain("disk full"),
		}}
	}
	resolved := func(name string, recovered bool) dueAlert {
		a := open(name)
		a.ResolvedAt = new(time.Unix(1, 0))
		a.Recovered = recovered
		return a
	}
	endedAlarm := resolved("A", true)
	endedAlarm.Kind = WatchAlarm
	for _, c := range []struct {
		name                     string
		alerts                   []dueAlert
		title                    string
		failed                   bool
		incidents, links, causes int
	}{
		{"one failure", []dueAlert{open("A")}, "A failed", true, 1, 1, 1},
		{"two admins' copies", []dueAlert{open("A"), open("A")}, "A failed", true, 1, 1, 1},
		{"two with one cause", []dueAlert{open("A"), open("B")}, "2 alerts", true, 2, 2, 1},
		{"a private run", []dueAlert{open("Payroll")}, "Payroll failed", true, 1, 1, 0},
		{"the end of an alarm", []dueAlert{endedAlarm}, "Recovered: A is no longer in alarm", false, 1, 1, 0},
		{"recoveries", []dueAlert{resolved("A", true), resolved("B", true)}, "Recovered: 2 alerts", false, 2, 2, 0},
		{"one is closed without a recovery", []dueAlert{open("A"), resolved("B", false)}, "A failed", true, 2, 1, 1},
	} {
		m := s.announcement(c.alerts, []string{"Payroll"}, "en")
		if m.Title != c.title || (m.Outcome == channel.Failed) != c.failed || len(m.Incidents) != c.incidents {
			t.Errorf("%s: title %q, outcome %v, %d incidents", c.name, m.Title, m.Outcome, len(m.Incidents))
		}
		if strings.Count(m.Body, "/runs/") != c.links || strings.Count(m.Body, "disk full") != c.causes {
			t.Errorf("%s: body %q", c.name, m.Body)
		}
	}
}
