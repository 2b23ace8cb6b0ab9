package app_test

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/oauth2"

	"belfry/internal/app/apptest"
	"belfry/internal/llm/llmtest"
	"belfry/internal/web"
)

const secretValue = "s3cr3t/of+the crm"

func hostOf(address string) string { return strings.TrimPrefix(address, "http://") }

func calling(config obj) obj {
	return obj{"target": obj{"handler": obj{"name": "http", "config": config}}, "policy": obj{"maxRetries": 0}}
}

func TestASecretGoesOnlyToItsHostsAndIsStoredNowhereElse(t *testing.T) {
	t.Parallel()
	s := apptest.New(t)
	other := apptest.NewReceiver(t, nil)
	crm := apptest.NewReceiver(t, func(_ int, w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/away" {
			http.Redirect(w, r, other.URL, http.StatusTemporaryRedirect)
			return
		}
		_, _ = fmt.Fprintf(w, "You sent %s and %s", r.Header.Get("X-Key"), r.URL.RawQuery)
	})
	createNamed(s.Client, "Variable", obj{"name": "KEY", "value": secretValue, "secret": true, "hosts": []string{crm.URL + "/api"}})
	createNamed(s.Client, "Variable", obj{"name": "shop", "value": "Köln"})
	targets := func(address string) []obj {
		return []obj{
			calling(obj{"url": address + "?k={{secrets.KEY}}", "headers": obj{"X-Key": "{{secrets.KEY}}"}, "body": `{"key": "{{secrets.KEY}}", "shop": "{{vars.shop}}"}`}),
			{"policy": obj{"maxRetries": 0}, "target": obj{"flowId": createNamed(s.Client, "Flow", obj{"name": "Call", "result": "{{steps.call.body}}", "steps": []obj{{"key": "call", "action": obj{"http": obj{
				"method": "POST", "url": address + "?k={{secrets.KEY}}", "headers": []obj{{"name": "X-Key", "value": "{{secrets.KEY}}"}}, "body": `{"key": "{{secrets.KEY}}", "shop": "{{vars.shop}}"}`,
			}}}}})}},
		}
	}
	for i, input := range targets(crm.URL) {
		assert.Regexp(t, `You sent [\\*]+ and k=[\\*]+$`, s.AwaitRun(s.RunNow(s.CreateSchedule(input)), "COMPLETED").Get("result").Str)
		assert.JSONEq(t, `{"key": "`+secretValue+`", "shop": "Köln"}`, crm.Calls()[i].Body)
		assert.Equal(t, secretValue, crm.Calls()[i].Header.Get("X-Key"))
	}
	for _, input := range slices.Concat(targets(other.URL), targets(crm.URL+"/away")) {
		s.AwaitRun(s.RunNow(s.CreateSchedule(input)), "FAILED")
	}
	assert.Empty(t, other.Calls())
	assert.NotContains(t, everyStoredRow(s)+s.Do(`{ exportManifest(installation: true) variables { value } }`).Raw, "s3cr3t")

	model := llmtest.Script(t, llmtest.Say("Hi"))
	asking := askingModel(s.CreateModel(model))
	assert.Equal(t, "prompt", refusedSchedule(s.Client, lo.Assign(asking, obj{"prompt": "{{secrets.KEY}}"})).Field)
	s.AwaitRun(s.RunNow(s.CreateSchedule(lo.Assign(asking, obj{"prompt": "About {{vars.shop}}"}))), "COMPLETED")
	assert.Equal(t, "About Köln", model.Requests()[0].Last().Text)
}

func TestANumberIsBoundAsOneAndACodeAsText(t *testing.T) {
	t.Parallel()
	s := apptest.New(t)
	createNamed(s.Client, "Variable", obj{"name": "LEAST", "value": "20"})
	createNamed(s.Client, "Variable", obj{"name": "CODE", "value": "007"})
	id := s.CreateSchedule(obj{"target": tableOf(s.Client, regionsDatabase(s.Client), "SELECT region FROM sales WHERE note = {{vars.CODE}} GROUP BY region HAVING sum(revenue) > {{vars.LEAST}}")})
	assert.Contains(t, s.AwaitRun(s.RunNow(id), "COMPLETED").Get("result").Str, "Süd")
}

func TestAVariableIsForThoseWhomItIsSharedWith(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		crm, bo := apptest.NewReceiver(t, nil), s.User("Bo")
		key := createNamed(s.Client, "Variable", obj{"name": "KEY", "value": secretValue, "secret": true, "hosts": []string{hostOf(crm.URL)}})
		shop := createNamed(s.Client, "Variable", obj{"name": "shop", "value": "Köln"})
		input := calling(obj{"url": crm.URL, "body": "{{secrets.KEY}} {{vars.shop}}"})
		assert.Equal(t, "target.handler.config.body", refusedSchedule(bo, input).Field)
		shareWith(s.Client, key, grantTo(bo, "READ"))
		shareWith(s.Client, shop, grantTo(bo, "READ"))
		id := bo.CreateSchedule(input)
		shareWith(s.Client, key)
		shareWith(s.Client, shop)
		bo.AwaitRun(bo.RunNow(id), "FAILED")
		shareWith(s.Client, key, grantTo(bo, "WRITE"))
		assert.Contains(t, bo.AwaitRun(bo.RunNow(id), "FAILED").Get("reason.message").Str, "vars.shop")
		shareWith(s.Client, shop, grantTo(bo, "READ"))
		bo.AwaitRun(bo.RunNow(id), "COMPLETED")
		assert.Equal(t, secretValue+" Köln", crm.Calls()[0].Body)
		for _, hosts := range [][]string{{"example.org"}, {}} {
			assert.Equal(t, "FORBIDDEN", bo.Refused(`mutation($id: ID!, $hosts: [String!]) { updateVariable(id: $id, input: {hosts: $hosts}) { id } }`, obj{"id": key, "hosts": hosts}).Code)
		}
	}, "BELFRY_ALLOW_PRIVATE_TARGETS=true")
}

func TestAScriptGetsASecretOnlyWhereItsOwnerAllows(t *testing.T) {
	t.Parallel()
	s := apptest.New(t)
	f := newFleet(s)
	f.runner("One", 1)
	script := createNamed(s.Client, "Script", obj{"name": "Count", "source": `echo "$KEY has ${#KEY}"`, "inputs": []obj{{"name": "KEY"}}})
	key := createNamed(s.Client, "Variable", obj{"name": "CRM", "value": secretValue, "secret": true})
	id := s.CreateSchedule(obj{"target": obj{"script": obj{"scriptId": script, "poolId": f.pool, "inputs": []obj{{"name": "KEY", "value": "{{secrets.CRM}}"}}}}})
	assert.Equal(t, "secret_refused", s.AwaitRun(s.RunNow(id), "FAILED").Get("reason.code").Str)
	s.Do(`mutation($id: ID!, $script: ID!) { updateVariable(id: $id, input: {scriptIds: [$script]}) { id } }`, obj{"id": key, "script": script})
	assert.Regexp(t, `^\W+ has 17\s*$`, s.AwaitRun(s.RunNow(id), "COMPLETED").Get("result").Str)
	assert.NotContains(t, everyStoredRow(s), "s3cr3t")
}

func TestAFlowsScriptsAndRequestsHideEachOthersSecrets(t *testing.T) {
	t.Parallel()
	s := apptest.New(t)
	f := newFleet(s)
	f.runner("One", 1)
	service := apptest.NewReceiver(t, func(_ int, w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "of-the-script") })
	script := func(name, source string, secrets ...obj) obj {
		return obj{"script": obj{"poolId": f.pool, "scriptId": createNamed(s.Client, "Script", obj{"name": name, "source": source, "secrets": secrets})}}
	}
	flow := createNamed(s.Client, "Flow", obj{"name": "Both", "result": "{{steps.call.body}} and {{steps.last}} {{steps.failing.error}}", "steps": []obj{
		{"key": "first", "action": script("First", "true", obj{"name": "OWN", "value": "of-the-script"})},
		{"key": "call", "after": []string{"first"}, "action": obj{"http": obj{"method": "GET", "url": service.URL, "headers": []obj{{"name": "X-Key", "value": "of-the-request", "secret": true}}}}},
		{"key": "last", "after": []string{"call"}, "action": script("Last", "printf of-the-request")},
		{"key": "failing", "after": []string{"call"}, "continueOnError": true, "action": script("Failing", "echo of-the-request >&2; exit 1")},
	}})
	assert.Regexp(t, `^\W+and\W+The script ended with exit status 1\W+$`, s.AwaitRun(s.RunNow(s.CreateSchedule(obj{"target": obj{"flowId": flow}})), "COMPLETED").Get("result").Str)

	failing := createNamed(s.Client, "Flow", obj{"name": "Failing", "steps": []obj{
		{"key": "call", "action": obj{"http": obj{"method": "GET", "url": service.URL, "headers": []obj{{"name": "X-Key", "value": "of-the-request", "secret": true}}}}},
		{"key": "last", "after": []string{"call"}, "action": script("Telling", "echo one; echo two of-the-request; exit 1")},
	}})
	failed := s.AwaitRun(s.RunNow(s.CreateSchedule(obj{"target": obj{"flowId": failing}})), "FAILED")
	assert.Regexp(t, `^one\ntwo \W+$`, lastLinesOf(s, failed.Get("id").Str))
}

func TestWhatADeviceHasMaskedIsNotPassedOn(t *testing.T) {
	t.Parallel()
	s := apptest.New(t)
	f := newFleet(s)
	f.runner("One", 1)
	service := apptest.NewReceiver(t, nil)
	run := func(name, source string) string {
		script := createNamed(s.Client, "Script", obj{"name": name, "source": source, "secrets": []obj{{"name": "DB", "value": "shop_production"}}})
		flow := createNamed(s.Client, "Flow", obj{"name": name, "steps": []obj{
			{"key": "dump", "action": obj{"script": obj{"poolId": f.pool, "scriptId": script}}},
			{"key": "first", "action": obj{"forEach": obj{"items": "steps.dump"}}},
			{"key": "check", "inside": "first", "action": obj{"condition": obj{"expression": "true"}}},
			{"key": "each", "action": obj{"forEach": obj{"items": "steps.first"}}},
			{"key": "tell", "inside": "each", "action": obj{"http": obj{"method": "POST", "url": service.URL, "body": `["{{item.item}}"]`}}},
		}})
		return s.RunNow(s.CreateSchedule(obj{"target": obj{"flowId": flow}}))
	}
	s.AwaitRun(run("Its own asterisks", `echo '["*** done"]'`), "COMPLETED")
	assert.Contains(t, s.AwaitRun(run("Masked", `echo "[\"/backups/$DB.sql\"]"`), "FAILED").Get("reason.message").Str, "holds a masked secret")
	assert.Len(t, service.Calls(), 1)
}

// oauthProvider checks PKCE, and takes each refresh token once. Its MCP server answers with the token that it got.
type oauthProvider struct {
	URL string
	// life is that of the next tokens, in seconds.
	life, issued atomic.Int64
	revoked      atomic.Bool
	granted      sync.Map
}

func startProvider(t *testing.T) *oauthProvider {
	mux, p := http.NewServeMux(), &oauthProvider{}
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	p.URL = server.URL
	p.life.Store(3600)
	for pattern, answer := range map[string]obj{
		"/.well-known/oauth-protected-resource/mcp": {"resource": p.URL + "/mcp", "authorization_servers": []string{p.URL}},
		"/.well-known/oauth-authorization-server": {
			"issuer": p.URL, "authorization_endpoint": p.URL + "/authorize", "token_endpoint": p.URL + "/token", "registration_endpoint": p.URL + "/register",
			"response_types_supported": []string{"code"}, "code_challenge_methods_supported": []string{"S256"},
		},
		"POST /register": {"client_id": "registered"},
	} {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			web.JSON(w, lo.Ternary(r.Method == http.MethodPost, http.StatusCreated, http.StatusOK), answer)
		})
	}
	mux.HandleFunc("/authorize", func(w http.ResponseWriter, r *http.Request) {
		p.granted.Store(r.FormValue("code_challenge"), true)
		http.Redirect(w, r, r.FormValue("redirect_uri")+"?code=c&state="+url.QueryEscape(r.FormValue("state")), http.StatusFound)
	})
	mux.HandleFunc("/token", func(w http.ResponseWriter, r *http.Request) {
		_, password, _ := r.BasicAuth()
		_, known := p.granted.LoadAndDelete(cmp.Or(r.FormValue("refresh_token"), oauth2.S256ChallengeFromVerifier(r.FormValue("code_verifier"))))
		if p.revoked.Load() || !known && (r.FormValue("grant_type") != "client_credentials" || password != "client-secret") {
			web.JSON(w, http.StatusBadRequest, obj{"error": "invalid_grant"})
			return
		}
		n := p.issued.Add(1)
		p.granted.Store(fmt.Sprint("refresh-", n), true)
		web.JSON(w, http.StatusOK, obj{"access_token": fmt.Sprint("access-", n), "refresh_token": fmt.Sprint("refresh-", n), "token_type": "Bearer", "expires_in": p.life.Load()})
	})
	tools := mcp.NewStreamableHTTPHandler(func(r *http.Request) *mcp.Server {
		own := mcp.NewServer(&mcp.Implementation{Name: "mail"}, nil)
		own.AddTool(&mcp.Tool{Name: "as_" + strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer access-"), InputSchema: obj{"type": "object"}}, nil)
		return own
	}, &mcp.StreamableHTTPOptions{Stateless: true})
	mux.HandleFunc("/mcp", func(w http.ResponseWriter, r *http.Request) {
		if p.revoked.Load() || !strings.HasPrefix(r.Header.Get("Authorization"), "Bearer access-") {
			w.Header().Set("WWW-Authenticate", `Bearer resource_metadata="`+p.URL+`/.well-known/oauth-protected-resource/mcp"`)
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		tools.ServeHTTP(w, r)
	})
	return p
}

// signIn goes where a mutation sends the browser, and comes back as c.
func signIn(c *apptest.Client, address string) int {
	response, _ := (&apptest.Client{T: c.T, Token: c.Token}).Request(http.MethodGet, address, nil)
	return response.StatusCode
}

func TestAConnectionRenewsItselfOnceAndTellsWhenItHasLapsed(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		p, crm := startProvider(t), apptest.NewReceiver(t, nil)
		connect := func(name string, client obj) (variable, schedule string) {
			return createNamed(s.Client, "Variable", obj{"name": name, "value": "client-secret", "hosts": []string{hostOf(crm.URL)}, "oauth": lo.Assign(client, obj{"tokenUrl": p.URL + "/token", "clientId": "app"})}),
				s.CreateSchedule(lo.Assign(calling(obj{"url": crm.URL, "headers": obj{"Authorization": "Bearer {{secrets." + name + "}}"}}), obj{"policy": obj{"overlap": "ALLOW", "maxRetries": 0}}))
		}
		together := func(schedule string) []string {
			before := len(crm.Calls())
			for _, runID := range lo.Times(6, func(int) string { return s.RunNow(schedule) }) {
				s.AwaitRun(runID, "COMPLETED")
			}
			return lo.UniqMap(crm.Calls()[before:], func(c apptest.Call, _ int) string { return c.Header.Get("Authorization") })
		}
		_, machine := connect("MACHINE", nil)
		assert.Equal(t, []string{"Bearer access-1"}, together(machine))

		variable, person := connect("PERSON", obj{"authUrl": p.URL + "/authorize"})
		assert.Equal(t, "sign_in_lapsed", s.AwaitRun(s.RunNow(person), "FAILED").Get("reason.code").Str)
		begin := func() string {
			return s.Do(`mutation($id: ID!) { signInToVariable(id: $id) }`, obj{"id": variable}).Get("signInToVariable").Str
		}
		assert.Equal(t, 400, signIn(s.User("Bo"), begin()))
		p.life.Store(1)
		signIn(s.Client, begin())
		p.life.Store(3600)
		assert.Equal(t, []string{"Bearer access-3"}, together(person))

		p.life.Store(1)
		signIn(s.Client, begin())
		p.revoked.Store(true)
		assert.Equal(t, "sign_in_lapsed", s.AwaitRun(s.RunNow(person), "FAILED").Get("reason.code").Str)
		assert.Equal(t, `["PERSON"]`, alertsOf(s.Client, "SIGN_IN_LAPSED").Get("#.subject").Raw)
	})
}

func TestEachPersonSignsInToAnMCPServerThatAsksForOAuth(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		p, bo := startProvider(t), s.User("Bo")
		id := obj{"id": createNamed(s.Client, "McpServer", obj{"name": "Mail", "url": p.URL + "/mcp", "personal": true})}
		shareWith(s.Client, id["id"].(string), grantTo(bo, "READ"))
		const tools = `query($id: ID!) { mcpServerTools(id: $id) { name } }`
		for i, c := range []*apptest.Client{s.Client, bo} {
			c.Refused(tools, id)
			address := c.Do(`mutation($id: ID!) { signInToMcpServer(id: $id) }`, id).Get("signInToMcpServer").Str
			assert.Contains(t, address, "resource="+url.QueryEscape(p.URL+"/mcp"))
			signIn(c, address)
			assert.Contains(t, c.Do(tools, id).Raw, fmt.Sprint("as_", i+1))
		}
		assert.Contains(t, s.Do(tools, id).Raw, "as_1")
		p.revoked.Store(true)
		bo.Refused(tools, id)
		assert.Len(t, alertsOf(bo, "SIGN_IN_LAPSED").Array(), 1)
		assert.Empty(t, alertsOf(s.Client, "SIGN_IN_LAPSED").Array())
	})
}

func TestTheReferenceMCPServerRunsAsACommandOnADevice(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		program, err := filepath.Abs("../../frontend/node_modules/@modelcontextprotocol/server-everything/dist/index.js")
		node, nodeErr := exec.LookPath("node")
		require.NoError(t, errors.Join(err, nodeErr))
		f := newFleet(s)
		createNamed(s.Client, "Variable", obj{"name": "CRM_KEY", "value": secretValue, "secret": true})
		server := createNamed(s.Client, "McpServer", obj{"name": "All", "command": node + " " + program + " stdio", "poolId": f.pool, "secretNames": []string{"CRM_KEY"}})
		assert.Contains(t, s.Refused(`query($id: ID!) { mcpServerTools(id: $id) { name } }`, obj{"id": server}).Message, "no device")

		f.runner("One", 1)
		model := llmtest.Start(t, func(r llmtest.Request) llmtest.Reply {
			named := func(end string) string {
				return lo.FindOrElse(r.Tools, end, func(name string) bool { return strings.HasSuffix(name, end) })
			}
			return []llmtest.Reply{llmtest.Call(named("sum"), `{"a":1200,"b":34}`), llmtest.Call(named("env"), `{}`), llmtest.Say("It is 1234.")}[len(r.Results())]
		})
		s.AwaitRun(s.RunNow(routine(s, model, obj{"mcpServerIds": []string{server}}, obj{"autonomy": "FULL"})), "COMPLETED")
		results := model.Requests()[2].Results()
		assert.Contains(t, results[0].Text, "1234")
		assert.Contains(t, results[1].Text, `"CRM_KEY": "********"`)
		assert.NotContains(t, results[1].Text, "BELFRY_DEVICE_TOKEN")
	})
}

func TestSomeoneElsesChangeOfAVariableWaitsBeforeAPrivateRunReadsIt(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		box, notification := mailChannel(s)
		owner, writer := s.User("Owner"), s.User("Writer")
		to := createNamed(owner, "Variable", obj{"name": "TO", "value": owner.Email})
		shareWith(owner, to, grantTo(writer, "WRITE"))
		id := privateSchedule(s, owner, lo.Keys(privateSources)[0], obj{"notifications": []obj{lo.Assign(notification, obj{"when": "SUCCESS", "recipients": []string{"{{vars.TO}}"}})}})
		awaitDeliveries(owner, owner.RunNow(id))
		writer.Do(`mutation($id: ID!, $to: String) { updateVariable(id: $id, input: {value: $to}) { id } }`, obj{"id": to, "to": writer.Email})
		assert.Equal(t, "private_source_refused", owner.AwaitRun(owner.RunNow(id), "FAILED").Get("reason.code").Str)
		assert.Len(t, box.Mails(), 1)
		owner.Do(`mutation($id: ID!) { approveScheduleEdits(id: $id, version: 1) { id } }`, obj{"id": id})
		awaitDeliveries(owner, owner.RunNow(id))
		assert.Equal(t, writer.Email, box.Mails()[1].To)
	})
}
