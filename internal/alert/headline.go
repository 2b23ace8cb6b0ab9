package alert

import (
	"belfry/ent"
	entalert "belfry/ent/alert"
	"belfry/internal/i18n"
)

// headlines has, for each kind of alert, the format that takes its subject.
var headlines = map[entalert.Kind]string{
	Missed:         i18n.Mark("%s missed a tick"),
	ChannelGone:    i18n.Mark("%s lost a notification"),
	DeadLetter:     i18n.Mark("%s stopped after failed runs"),
	DeliveryFailed: i18n.Mark("A message of %s was not delivered"),
	Budget:         i18n.Mark("Budget nearly spent: %s"),
	Approval:       i18n.Mark("%s waits for your approval"),
	RunFailed:      i18n.Mark("%s failed"),
	DeviceOffline:  i18n.Mark("The device %s went offline"),
	FreeModels:     i18n.Mark("These models count as free: %s"),
	MessageHeld:    i18n.Mark("A message of %s waits for you"),
	Unsubscribed:   i18n.Mark("Someone unsubscribed from %s"),
	WatchAlarm:     i18n.Mark("%s is in alarm"),
	SignInLapsed:   i18n.Mark("The sign-in for %s has lapsed"),
	RouteEnded:     i18n.Mark("The alert route %s sends no more"),
	WebhookEnded:   i18n.Mark("The webhook of %s no longer works"),
	MailRefused:    i18n.Mark("A mail to %s was not delivered"),
	FigureFlagged:  i18n.Mark("A reader questions a figure of %s"),
	UserGone:       i18n.Mark("The sign-on provider no longer knows %s"),
}

// headline says in one line what an alert is about, and whether it is over.
func headline(a *ent.Alert) i18n.Text {
	if a.Recovered && a.Kind == WatchAlarm {
		return i18n.Say("Recovered: %s", i18n.Say("%s is no longer in alarm", a.Subject))
	}
	if a.Recovered {
		return i18n.Say("Recovered: %s", trouble(a))
	}
	return trouble(a)
}

// headline also says of an open alert that it is told for the second time.
func (a dueAlert) headline() i18n.Text {
	if a.told && a.ResolvedAt == nil {
		return i18n.Say("Still open after maintenance: %s", headline(a.Alert))
	}
	return headline(a.Alert)
}

func trouble(a *ent.Alert) i18n.Text {
	if a.Occurrences > 1 {
		switch a.Kind {
		case Missed:
			return i18n.Say("%s missed %d ticks", a.Subject, a.Occurrences)
		case DeliveryFailed:
			return i18n.Say("%d messages of %s were not delivered", a.Occurrences, a.Subject)
		case RunFailed:
			return i18n.Say("%s failed %d times", a.Subject, a.Occurrences)
		}
	}
	return i18n.Say(headlines[a.Kind], a.Subject)
}
