package app_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"

	"belfry/internal/app/apptest"
)

func awaitAlert(c *apptest.Client, kind string) (subject, detail string) {
	c.T.Helper()
	c.Until("there is an alert "+kind, func() bool { return alertsOf(c, kind).Get("0").Exists() })
	alert := alertsOf(c, kind).Get("0")
	return alert.Get("subject").Str, alert.Get("detail").Str
}

func TestDeletingAChannelNamesItsRoutesAndTellsTheirOwners(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		bo := s.User("Bo")
		_, notification := chatChannel(s, "slack")
		createNamed(bo, "AlertRoute", obj{"name": "Bo's pager", "channelId": notification["channelId"]})
		assert.Equal(t, `["Bo's pager"]`, s.Do(`{ channels { alertRouteNames } }`).Get("channels.0.alertRouteNames").Raw)
		assert.Equal(t, `[]`, s.User("Cy").Do(`{ channels { alertRouteNames } }`).Get("channels.0.alertRouteNames").Raw)

		const deleting = `mutation($channelId: ID!, $all: Boolean! = false) { deleteChannel(id: $channelId, withNotifications: $all) }`
		assert.Contains(t, s.Refused(deleting, notification).Message, "Bo's pager")
		s.Do(deleting, notification, obj{"all": true})
		subject, detail := awaitAlert(bo, "ROUTE_ENDED")
		assert.Equal(t, "Bo's pager", subject)
		assert.Contains(t, detail, "Admin deleted the channel")
	})
}

func TestOnCallDoesNotLeaveInSilenceWithAnAdmin(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		ada := s.User("Ada")
		updateUser(s, ada, obj{"admin": true})
		_, notification := chatChannel(s, "slack")
		createNamed(ada, "AlertRoute", obj{"name": "On call", "channelId": notification["channelId"]})
		updateUser(s, ada, obj{"disabled": true})
		_, detail := awaitAlert(s.Client, "ROUTE_ENDED")
		assert.Contains(t, detail, "Ada, who owns it, is disabled")

		transfer(s, ada, s.Client)
		assert.Equal(t, s.UserID, s.DB.Read.AlertRoute.Query().OnlyX(s.System()).OwnerID)
		assert.NotEmpty(t, alertsOf(s.Client, "ROUTE_ENDED").Get("0.resolvedAt").Str)
	})
}

func TestAWebhookDoesNotEndInSilence(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		ada, bo := s.User("Ada"), s.User("Bo")
		id := ada.CreateSchedule(obj{"name": "Orders", "target": apptest.NewReceiver(t, nil).Target()})
		call := hookOf(ada, id)
		const previewing = `query($from: ID!, $to: ID!) { previewTransfer(fromUserId: $from, toUserId: $to) { schedules endedWebhooks } }`
		assert.JSONEq(t, `{"schedules":1,"endedWebhooks":["Orders"]}`, s.Do(previewing, obj{"from": ada.UserID, "to": bo.UserID}).Get("previewTransfer").Raw)
		assert.Equal(t, http.StatusAccepted, call("{}"))
		assert.Empty(t, inboxOf(bo).Array())

		transfer(s, ada, bo)
		subject, _ := awaitAlert(bo, "WEBHOOK_ENDED")
		assert.Equal(t, "Orders", subject)

		shareWith(bo, id, grantTo(ada, "WRITE"))
		call = hookOf(ada, id)
		assert.NotEmpty(t, alertsOf(bo, "WEBHOOK_ENDED").Get("0.resolvedAt").Str)
		shareWith(bo, id)
		assert.Equal(t, http.StatusNotFound, call("{}"))
		_, detail := awaitAlert(bo, "WEBHOOK_ENDED")
		assert.Contains(t, detail, "may no longer edit")
	}, "BELFRY_ALLOW_PRIVATE_TARGETS=true")
}

func TestARefusedRouteMessageOrInvitationRaisesAnAlert(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		gone := apptest.NewReceiver(t, func(_ int, w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusGone) })
		createNamed(s.Client, "AlertRoute", obj{"name": "On call", "channelId": createChannel(s, "Old hook", obj{"webhook": obj{"url": gone.URL}})})
		s.AwaitRun(s.RunNow(s.CreateSchedule(obj{"target": gone.Target()})), "FAILED")
		routeDue(s)
		subject, detail := awaitAlert(s.Client, "DELIVERY_FAILED")
		assert.Equal(t, "On call", subject)
		assert.Contains(t, detail, "Old hook: 410")

		box, _ := mailChannel(s)
		box.Refuse("typo@example.org", 550)
		newcomer := createNamed(s.Client, "User", obj{"name": "Newcomer", "email": "typo@example.org"})
		s.Do(`mutation($id: ID!) { createPasswordLink(userId: $id) { url } }`, obj{"id": newcomer})
		subject, detail = awaitAlert(s.Client, "MAIL_REFUSED")
		assert.Equal(t, "typo@example.org", subject)
		assert.Contains(t, detail, "You are invited")
	})
}
