package app_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"belfry/internal/app/apptest"
)

const (
	copyToOne = `mutation($id: ID!, $to: ID!, $secrets: Boolean! = false) {
		copySchedule(id: $id, userIds: [$to], includeDirectUrls: $secrets) { id } }`
	previewToOne  = `query($id: ID!, $to: ID!) { previewCopy(id: $id, userIds: [$to]) { directUrls problems { reason } } }`
	duplicateOne  = `mutation($id: ID!) { duplicateSchedule(id: $id) { id } }`
	editFlowSteps = `mutation($id: ID!, $steps: [FlowStepInput!]) { updateFlow(id: $id, input: {steps: $steps}) { id } }`
)

// fetching is the steps of a flow that reads an address.
func fetching(address string, headers ...obj) []obj {
	return []obj{{"key": "fetch", "action": obj{"http": obj{"method": "GET", "url": address, "headers": headers}}}}
}

func TestAFlowWithASecretIsHandedOverOnlyWithItsApproval(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		ann, bo, service := s.User("Ann"), s.User("Bo"), apptest.NewReceiver(t, nil)
		key := obj{"name": "X-Key", "value": "open-sesame", "secret": true}
		flow := createNamed(ann, "Flow", obj{"name": "Fetch", "steps": fetching(service.URL, key)})
		shareWith(ann, flow, grantTo(bo, "READ"))
		id := ann.CreateSchedule(obj{"paused": true, "target": obj{"flowId": flow}})
		ann.Do(editFlowSteps, obj{"id": flow, "steps": fetching(service.URL+"/new", key)})

		parties := obj{"from": ann.UserID, "to": bo.UserID}
		assert.Contains(t, s.Refused(transferOne, parties, obj{"ids": []string{id}}).Message, "Bo has not approved")
		s.Do(transferOne, parties, obj{"ids": []string{id, flow}})
		bo.AwaitRun(bo.RunNow(id), "COMPLETED")

		shareWith(bo, flow, grantTo(ann, "WRITE"))
		ann.Do(editFlowSteps, obj{"id": flow, "steps": fetching(service.URL+"/echo", obj{"name": "X-Key", "secret": true})})
		assert.Equal(t, "private_source_refused", bo.AwaitRun(bo.RunNow(id), "FAILED").Get("reason.code").Str, "the old owner is now someone else")
		assert.Len(t, service.Calls(), 1)

		toAnn := obj{"id": id, "to": ann.UserID}
		assert.Contains(t, bo.Do(previewToOne, toAnn).Get("previewCopy.problems.0.reason").Str, "waits for approval")
		assert.Contains(t, bo.Refused(copyToOne, toAnn).Message, "waits for approval")
	}, "BELFRY_ALLOW_PRIVATE_TARGETS=true")
}

func TestACopyHasSecretsOnlyWhenTheyArePassedOn(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		ann, bo, service := s.User("Ann"), s.User("Bo"), apptest.NewReceiver(t, nil)
		calling := func(config obj) obj { return obj{"handler": obj{"name": "http", "config": config}} }
		watched := obj{"method": "GET", "url": service.URL, "headers": []obj{{"name": "X-Key", "value": "open-sesame", "secret": true}}}
		for name, target := range map[string]obj{
			"header":    calling(obj{"url": service.URL, "headers": obj{"X-Key": "open-sesame"}}),
			"signature": calling(obj{"url": service.URL, "signingSecret": "whsec_MDEyMzQ1Njc4OTAxMjM0NTY3ODkwMTIzNDU2Nzg5MDE="}),
			"watch":     {"watch": obj{"source": obj{"http": watched}}},
		} {
			id := ann.CreateSchedule(obj{"target": target})
			shareWith(ann, id, grantTo(bo, "WRITE"))
			calls := len(service.Calls())
			expectNoSecret := func(owner *apptest.Client, copied string) {
				assert.Equal(t, "PAUSED", readQuery(owner, "schedule", copied, "state").Get("state").Str, name)
				assert.Contains(t, problems(owner, copied), "has no value", name)
				assert.Contains(t, owner.AwaitRun(owner.RunNow(copied), "FAILED").Get("reason.message").Str, "has no value", name)
			}
			expectNoSecret(bo, bo.Do(duplicateOne, obj{"id": id}).Get("duplicateSchedule.id").Str)
			expectNoSecret(s.Client, s.Do(duplicateOne, obj{"id": id}).Get("duplicateSchedule.id").Str)
			for _, recipient := range []*apptest.Client{bo, s.Client} {
				to := obj{"id": id, "to": recipient.UserID}
				assert.JSONEq(t, `{"directUrls":1,"problems":[]}`, ann.Do(previewToOne, to).Get("previewCopy").Raw, name)
				expectNoSecret(recipient, ann.Do(copyToOne, to).Get("copySchedule.0.id").Str)
			}
			require.Len(t, service.Calls(), calls, name)

			whole := s.Do(copyToOne, obj{"id": id, "to": bo.UserID, "secrets": true}).Get("copySchedule.0.id").Str
			assert.Equal(t, "[]", problems(bo, whole), name)
			bo.AwaitRun(bo.RunNow(whole), "COMPLETED")
			sent := service.Calls()[calls].Header
			assert.NotEmpty(t, sent.Get("X-Key")+sent.Get("Webhook-Signature"), name)
		}
	}, "BELFRY_ALLOW_PRIVATE_TARGETS=true")
}

func TestAnEmptySecretHeaderKeepsItsValueOrShowsThatItHasNone(t *testing.T) {
	t.Parallel()
	s := apptest.New(t, "BELFRY_ALLOW_PRIVATE_TARGETS=true")
	ann, bo, service := s.User("Ann"), s.User("Bo"), apptest.NewReceiver(t, nil)
	for path, with := range map[string]func(value string) obj{
		"handler.config.headers.X-Key": func(value string) obj {
			return obj{"handler": obj{"name": "http", "config": obj{"url": service.URL, "headers": obj{"X-Key": value}}}}
		},
		"watch.source.http.headers.0.value": func(value string) obj {
			headers := []obj{{"name": "X-Key", "value": value, "secret": true}}
			return obj{"watch": obj{"source": obj{"http": obj{"method": "GET", "url": service.URL, "headers": headers}}}}
		},
	} {
		id := ann.CreateSchedule(obj{"paused": true, "target": with("open-sesame")})
		editSchedule(ann, id, obj{"target": with("")})
		calls := len(service.Calls())
		ann.AwaitRun(ann.RunNow(id), "COMPLETED")
		assert.Equal(t, "open-sesame", service.Calls()[calls].Header.Get("X-Key"), path)
		assert.NotEqual(t, `""`, scheduleField(ann, id, "input").Get("input.target."+path).Raw, path)

		shareWith(ann, id, grantTo(bo, "READ"))
		duplicate := bo.Do(duplicateOne, obj{"id": id}).Get("duplicateSchedule.id").Str
		assert.Equal(t, `""`, scheduleField(bo, duplicate, "input").Get("input.target."+path).Raw, path)
		assert.NotContains(t, scheduleField(bo, duplicate, "target { config }").Raw, "********", path)
		editSchedule(bo, duplicate, obj{"target": with("his-own")})
		assert.Equal(t, "[]", problems(bo, duplicate), path)
	}
}

func TestARefusedDuplicateNamesTheFlow(t *testing.T) {
	t.Parallel()
	s := apptest.New(t)
	ann, bo := s.User("Ann"), s.User("Bo")
	flow := createNamed(ann, "Flow", obj{"name": "Fetch", "steps": fetching("https://example.com")})
	id := ann.CreateSchedule(obj{"paused": true, "target": obj{"flowId": flow}})
	shareWith(ann, id, grantTo(bo, "READ"))
	assert.Contains(t, bo.Refused(duplicateOne, obj{"id": id}).Message, "The flow “Fetch” is not shared with Bo.")
}

func TestADuplicateApprovesNoEdit(t *testing.T) {
	t.Parallel()
	s := apptest.New(t, "BELFRY_ALLOW_PRIVATE_TARGETS=true")
	ann, bo, service := s.User("Ann"), s.User("Bo"), apptest.NewReceiver(t, nil)
	calling := func(path, key string) obj {
		return obj{"target": obj{"handler": obj{"name": "http", "config": obj{"url": service.URL + path, "headers": obj{"X-Key": key}}}}}
	}
	id := ann.CreateSchedule(calling("/", "open-sesame"))
	shareWith(ann, id, grantTo(bo, "WRITE"))
	editSchedule(bo, id, calling("/echo", "********"))

	duplicate := ann.Do(duplicateOne, obj{"id": id}).Get("duplicateSchedule.id").Str
	assert.Contains(t, problems(ann, duplicate), "waits for approval")
	ann.AwaitRun(ann.RunNow(duplicate), "FAILED")
	assert.Empty(t, service.Calls())
}

func TestAPreviewNamesWhatWouldRefuseTheCopy(t *testing.T) {
	t.Parallel()
	s := apptest.New(t)
	flow := createNamed(s.Client, "Flow", obj{"name": "Fetch", "steps": fetching("https://example.com")})
	id := s.CreateSchedule(obj{"paused": true, "target": obj{"flowId": flow}})
	s.Do(`mutation($id: ID!) { deleteFlow(id: $id) }`, obj{"id": flow})
	reason := s.Do(previewToOne, obj{"id": id, "to": s.User("Bo").UserID}).Get("previewCopy.problems.0.reason").Str
	assert.Equal(t, "The flow that it uses is deleted, or not shared with Bo.", reason)
}

func TestAPreviewKnowsOfACopyThatCannotBeSavedAndLeavesNoCopy(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		ann, bo, cy := s.User("Ann"), s.User("Bo"), s.User("Cy")
		frequent := obj{
			"trigger": obj{"interval": obj{"every": 30_000}},
			"target":  obj{"handler": obj{"name": "http", "config": obj{"url": apptest.NewReceiver(t, nil).URL}}},
		}
		id := ann.CreateSchedule(frequent)
		bo.CreateSchedule(frequent)

		toBo := obj{"id": id, "to": bo.UserID}
		reason := ann.Do(previewToOne, toBo).Get("previewCopy.problems.0.reason").Str
		assert.Contains(t, reason, "the limit is 3")
		assert.Contains(t, ann.Refused(copyToOne, toBo).Message, reason)

		// If the preview left its copy, the real one would pass the limit.
		toCy := obj{"id": id, "to": cy.UserID}
		assert.Equal(t, "[]", ann.Do(previewToOne, toCy).Get("previewCopy.problems").Raw)
		ann.Do(copyToOne, toCy)
	}, "BELFRY_ALLOW_PRIVATE_TARGETS=true", "BELFRY_SCHEDULER_MAX_TICKS_PER_MINUTE=3")
}
