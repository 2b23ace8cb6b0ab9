package app_test

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gorilla/websocket"
	"github.com/oauth2-proxy/mockoidc"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"belfry/ent/token"
	"belfry/internal/app"
	"belfry/internal/app/apptest"
	"belfry/internal/db/dbtest"
)

const authPassword = "correct horse battery"

// authClient keeps cookies and follows redirects.
type authClient struct {
	*http.Client
	t   testing.TB
	url string
}

func authBrowser(s *apptest.Server) *authClient {
	jar, err := cookiejar.New(nil)
	require.NoError(s.T, err)
	return &authClient{&http.Client{Jar: jar}, s.T, s.URL}
}

func (b *authClient) post(path string, body apptest.V, header ...string) (*http.Response, gjson.Result) {
	b.t.Helper()
	encoded, err := json.Marshal(body)
	require.NoError(b.t, err)
	request, err := http.NewRequestWithContext(b.t.Context(), http.MethodPost, b.url+path, bytes.NewReader(encoded))
	require.NoError(b.t, err)
	request.Header.Set("Content-Type", "application/json")
	for i := 0; i < len(header); i += 2 {
		request.Header.Set(header[i], header[i+1])
	}
	response, err := b.Do(request)
	require.NoError(b.t, err)
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	require.NoError(b.t, err)
	return response, gjson.ParseBytes(content)
}

func (b *authClient) status(path string, body apptest.V, header ...string) int {
	response, _ := b.post(path, body, header...)
	return response.StatusCode
}

func (b *authClient) mustPost(path string, body apptest.V) gjson.Result {
	b.t.Helper()
	response, answer := b.post(path, body)
	require.Equal(b.t, http.StatusOK, response.StatusCode, answer.Raw)
	return answer
}

func (b *authClient) viewer() gjson.Result {
	b.t.Helper()
	return b.mustPost("/graphql", apptest.V{"query": `{ viewer { id email admin account { groups { name } } } }`}).Get("data.viewer")
}

func authKey(link string) string { return link[strings.IndexByte(link, '#')+1:] }

func authLink(s *apptest.Server, userID string) string {
	return authKey(s.Do(`mutation($id: ID!) { createPasswordLink(userId: $id) { url } }`, apptest.V{"id": userID}).Get("createPasswordLink.url").Str)
}

// authSetPassword gives a user authPassword, and returns the browser that this signs in.
func authSetPassword(s *apptest.Server, c *apptest.Client) *authClient {
	b := authBrowser(s)
	b.mustPost("/auth/password", apptest.V{"token": authLink(s, c.UserID), "password": authPassword})
	return b
}

// authSocketOpens reports whether a WebSocket with these headers, and no token, is acknowledged.
func authSocketOpens(s *apptest.Server, header http.Header) bool {
	dialer := websocket.Dialer{Subprotocols: []string{"graphql-transport-ws"}}
	conn, response, err := dialer.DialContext(s.T.Context(), "ws"+strings.TrimPrefix(s.URL, "http")+"/graphql", header)
	if err != nil {
		require.Equal(s.T, http.StatusForbidden, response.StatusCode)
		return false
	}
	defer conn.Close()
	require.NoError(s.T, conn.WriteJSON(apptest.V{"type": "connection_init"}))
	_, answer, _ := conn.ReadMessage()
	return gjson.GetBytes(answer, "type").Str == "connection_ack"
}

func TestAuthFirstAdminLinkWorksOnce(t *testing.T) {
	t.Parallel()
	var link string
	s := apptest.StartWith(t, dbtest.SQLite(t), func(a *app.App) {
		var err error
		link, err = a.Resolver.Accounts.SetupLink(t.Context())
		require.NoError(t, err)
		// The routes are called before the test server adds its own admin.
		setUp := func(email string) int {
			return authServe(a, "/auth/setup", apptest.V{"token": authKey(link), "name": "Root", "email": email, "password": authPassword})
		}
		assert.Equal(t, http.StatusNotFound, authServe(a, "/auth/setup", apptest.V{"token": "guess", "name": "Eve", "email": "eve@example.com", "password": authPassword}))
		assert.Equal(t, http.StatusOK, setUp("root@example.com"))
		assert.Equal(t, http.StatusNotFound, setUp("second@example.com"))
	})
	b := authBrowser(s)
	b.mustPost("/auth/sign-in", apptest.V{"email": "root@example.com", "password": authPassword})
	assert.True(t, b.viewer().Get("admin").Bool())
}

func authServe(a *app.App, path string, body apptest.V) int {
	encoded, _ := json.Marshal(body)
	answer := httptest.NewRecorder()
	a.Mux.ServeHTTP(answer, httptest.NewRequest(http.MethodPost, path, bytes.NewReader(encoded)))
	return answer.Code
}

func TestAuthInvitationAndSessions(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		ada, first := s.User("Ada"), authBrowser(s)
		replaced, key := authLink(s, ada.UserID), authLink(s, ada.UserID)
		assert.Equal(t, "invitation", first.mustPost("/auth/link", apptest.V{"token": key}).Get("kind").Str)
		assert.Equal(t, http.StatusNotFound, first.status("/auth/password", apptest.V{"token": replaced, "password": authPassword}))
		assert.Equal(t, http.StatusBadRequest, first.status("/auth/password", apptest.V{"token": key, "password": "short"}))
		first.mustPost("/auth/password", apptest.V{"token": key, "password": authPassword})
		assert.Equal(t, ada.Email, first.viewer().Get("email").Str)
		assert.Equal(t, http.StatusNotFound, first.status("/auth/password", apptest.V{"token": key, "password": authPassword}))

		second := authBrowser(s)
		_, wrong := second.post("/auth/sign-in", apptest.V{"email": ada.Email, "password": "wrong"})
		_, unknown := second.post("/auth/sign-in", apptest.V{"email": "nobody@example.com", "password": "wrong"})
		assert.Equal(t, wrong.Raw, unknown.Raw)
		response, _ := second.post("/auth/sign-in", apptest.V{"email": " ADA@example.com", "password": authPassword})
		assert.True(t, response.Cookies()[0].HttpOnly)
		assert.Len(t, ada.Do(`{ sessions { id } }`).Get("sessions").Array(), 2)

		second.mustPost("/graphql", apptest.V{"query": `mutation { changePassword(currentPassword: "` + authPassword + `", newPassword: "another long one") { id } }`})
		assert.Nil(t, first.viewer().Value(), "a new password ends the other sessions")
		assert.Equal(t, ada.Email, second.viewer().Get("email").Str)
		second.mustPost("/auth/sign-out", nil)
		assert.Empty(t, ada.Do(`{ sessions { id } }`).Get("sessions").Array())
	})
}

func TestAuthResetByMail(t *testing.T) {
	t.Parallel()
	s := apptest.New(t)
	box, _ := mailChannel(s)
	ada := s.User("Ada")
	old, b := authSetPassword(s, ada), authBrowser(s)
	s.Until("the invitation is there", func() bool { return len(box.Mails()) == 1 })
	b.mustPost("/auth/forgot", apptest.V{"email": "nobody@example.com"})
	b.mustPost("/auth/forgot", apptest.V{"email": ada.Email})
	s.Until("the mail is there", func() bool { return len(box.Mails()) > 1 })
	require.Equal(t, ada.Email, box.Mails()[1].To)
	key := authKey(regexp.MustCompile(`/password#\w+`).FindString(box.Mails()[1].Parts["text/plain"]))
	assert.NotContains(t, everyStoredRow(s), key)
	b.mustPost("/auth/password", apptest.V{"token": key, "password": "another long one"})
	assert.Nil(t, old.viewer().Value())
	assert.Equal(t, http.StatusUnauthorized, old.status("/auth/sign-in", apptest.V{"email": ada.Email, "password": authPassword}))
}

func TestAuthLimitsWrongPasswords(t *testing.T) {
	t.Parallel()
	s := apptest.New(t)
	b := authSetPassword(s, s.Client)
	right := apptest.V{"email": s.Email, "password": authPassword}
	for range 10 {
		require.Equal(t, http.StatusUnauthorized, b.status("/auth/sign-in", apptest.V{"email": s.Email, "password": "wrong"}))
	}
	assert.Equal(t, http.StatusTooManyRequests, b.status("/auth/sign-in", right))
	assert.Equal(t, http.StatusOK, b.status("/auth/sign-in", right, "X-Forwarded-For", "192.0.2.7"), "a stranger locks nobody out")
}

func TestAuthCookieIsUselessToOtherSites(t *testing.T) {
	t.Parallel()
	s := apptest.New(t)
	authSetPassword(s, s.Client)
	b, credentials := authBrowser(s), apptest.V{"email": s.Email, "password": authPassword}
	const other = "https://other.example.com"
	assert.Equal(t, http.StatusForbidden, b.status("/auth/sign-in", credentials, "Origin", other))
	response, _ := b.post("/auth/sign-in", credentials, "Origin", s.URL)
	cookie := response.Cookies()[0].Name + "=" + response.Cookies()[0].Value

	rename := apptest.V{"query": `mutation { updateProfile(name: "Changed") { id } }`}
	assert.Equal(t, http.StatusForbidden, b.status("/graphql", rename, "Origin", other))
	assert.Equal(t, http.StatusForbidden, b.status("/graphql", rename, "Sec-Fetch-Site", "same-site"))
	assert.Equal(t, http.StatusUnsupportedMediaType, b.status("/graphql", rename, "Content-Type", "text/plain"))
	s.Anonymous().Request(http.MethodGet, "/graphql?query="+url.QueryEscape(rename["query"].(string)), nil, "Cookie", cookie)
	assert.Equal(t, "Admin", s.Do(`{ viewer { name } }`).Get("viewer.name").Str)
	assert.Equal(t, http.StatusOK, b.status("/graphql", rename, "Origin", s.URL))

	assert.True(t, authSocketOpens(s, http.Header{"Cookie": {cookie}, "Origin": {s.URL}}))
	assert.False(t, authSocketOpens(s, http.Header{"Cookie": {cookie}, "Origin": {other}}))
}

func TestAuthTokens(t *testing.T) {
	t.Parallel()
	s := apptest.New(t)
	const create = `mutation($input: CreateApiTokenInput!) { createApiToken(input: $input) { token apiToken { id } } }`
	issue := func(input apptest.V) (*apptest.Client, string) {
		issued := s.Do(create, apptest.V{"input": input}).Get("createApiToken")
		return &apptest.Client{T: t, URL: s.URL, Token: issued.Get("token").Str}, issued.Get("apiToken.id").Str
	}
	reading, id := issue(apptest.V{"name": "Reading", "readOnly": true})
	assert.Equal(t, s.Email, reading.Do(`{ viewer { email } }`).Get("viewer.email").Str)
	assert.Equal(t, "FORBIDDEN", reading.Refused(create, apptest.V{"input": apptest.V{"name": "Full"}}).Code)
	upload, _ := reading.Request(http.MethodPost, "/uploads?name=a.txt", []byte("a"))
	assert.Equal(t, http.StatusForbidden, upload.StatusCode)
	assert.NotContains(t, everyStoredRow(s), reading.Token)

	live := reading.Subscribe(`subscription { unreadAlerts }`)
	live.Next()
	s.Do(`mutation($id: ID!) { deleteApiToken(id: $id) }`, apptest.V{"id": id})
	awaitClosed(live)
	assert.Equal(t, "UNAUTHENTICATED", reading.Refused(`{ viewer { id } }`).Code)

	lasting, _ := issue(apptest.V{"name": "For an hour", "expiresAt": time.Now().Add(time.Hour)})
	assert.Contains(t, lasting.Refused(create, apptest.V{"input": apptest.V{"name": "For ever"}}).Field, "expiresAt")
	mustExec(s, "UPDATE tokens SET expires_at = $1 WHERE name = 'For an hour'", time.Now().Add(-time.Second))
	assert.Equal(t, "UNAUTHENTICATED", lasting.Refused(`{ viewer { id } }`).Code)
}

func TestAuthKeepsTheLastAdmin(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		self := apptest.V{"id": s.UserID}
		for _, field := range []string{`updateUser(id: $id, input: {admin: false}) { id }`, `updateUser(id: $id, input: {disabled: true}) { id }`, `deleteUser(id: $id)`} {
			assert.Contains(t, s.Refused(`mutation($id: ID!) { `+field+` }`, self).Message, "last admin")
		}
		// Two admins who demote each other at once leave one.
		ada := s.User("Ada")
		updateUser(s, ada, apptest.V{"admin": true})
		var both sync.WaitGroup
		for c, other := range map[*apptest.Client]string{ada: s.UserID, s.Client: ada.UserID} {
			both.Go(func() {
				c.Try(`mutation($id: ID!) { updateUser(id: $id, input: {admin: false}) { id } }`, apptest.V{"id": other})
			})
		}
		both.Wait()
		admins, err := s.DB.Strings(t.Context(), "SELECT id FROM users WHERE admin")
		require.NoError(t, err)
		assert.Len(t, admins, 1)
	})
}

func TestAuthSingleSignOn(t *testing.T) {
	t.Parallel()
	provider, err := mockoidc.Run()
	require.NoError(t, err)
	t.Cleanup(func() { _ = provider.Shutdown() })
	s := apptest.New(t, "BELFRY_OIDC_ISSUER="+provider.Issuer(), "BELFRY_OIDC_CLIENT_ID="+provider.ClientID,
		"BELFRY_OIDC_CLIENT_SECRET="+provider.ClientSecret, "BELFRY_OIDC_SCOPES=openid,profile,email,groups", "BELFRY_OIDC_ADMIN_GROUP=ops")
	s.Do(`mutation { createGroup(input: {name: "Finance", oidcName: "fin"}) { id } }`)
	// signIn returns who the browser then is, and where it ends up.
	signIn := func(u mockoidc.MockUser, next string) (gjson.Result, string) {
		provider.QueueUser(&u)
		b := authBrowser(s)
		response, err := b.Get(s.URL + "/auth/oidc/start?next=" + url.QueryEscape(next))
		require.NoError(t, err)
		require.NoError(t, response.Body.Close())
		return b.viewer(), strings.TrimPrefix(response.Request.URL.String(), s.URL)
	}
	grace := mockoidc.MockUser{Subject: "1", Email: "grace@example.com", EmailVerified: true, Groups: []string{"fin", "ops"}}
	viewer, at := signIn(grace, "/inbox")
	assert.Equal(t, "/inbox", at)
	assert.Equal(t, `["grace@example.com",true,["Finance"]]`, viewer.Get("[email,admin,account.groups.#.name]").Raw)

	grace.Groups = []string{"other"}
	again, at := signIn(grace, "/"+strings.TrimPrefix(provider.Addr(), "http:/"))
	assert.Equal(t, "/", at, "a sign-in returns only into the app")
	assert.Equal(t, viewer.Get("id").Str, again.Get("id").Str)
	assert.Equal(t, `[false,[]]`, again.Get("[admin,account.groups]").Raw)

	updateUser(s, &apptest.Client{UserID: viewer.Get("id").Str}, apptest.V{"disabled": true})
	for code, u := range map[string]mockoidc.MockUser{
		"disabled":    grace,
		"unverified":  {Subject: "2", Email: s.Email},
		"other_login": {Subject: "3", Email: grace.Email, EmailVerified: true},
	} {
		viewer, at := signIn(u, "/")
		assert.Nil(t, viewer.Value(), code)
		assert.Equal(t, "/scheduler?signInError="+code, at)
	}

	// The answer to one browser's sign-in is of no use in another.
	first, second := authBrowser(s), authBrowser(s)
	first.CheckRedirect = func(r *http.Request, _ []*http.Request) error {
		if r.URL.Path == "/auth/oidc/callback" {
			return http.ErrUseLastResponse
		}
		return nil
	}
	response, err := first.Get(s.URL + "/auth/oidc/start")
	require.NoError(t, err)
	require.NoError(t, response.Body.Close())
	response, err = second.Get(response.Header.Get("Location"))
	require.NoError(t, err)
	require.NoError(t, response.Body.Close())
	assert.Nil(t, second.viewer().Value())
}

func TestSomeoneWhomTheProviderNoLongerKnowsLosesSessionsAndTokens(t *testing.T) {
	t.Parallel()
	provider, err := mockoidc.Run()
	require.NoError(t, err)
	t.Cleanup(func() { _ = provider.Shutdown() })
	s := apptest.New(t, "BELFRY_OIDC_ISSUER="+provider.Issuer(), "BELFRY_OIDC_CLIENT_ID="+provider.ClientID, "BELFRY_OIDC_CLIENT_SECRET="+provider.ClientSecret)
	program, browser := s.User("Grace"), authBrowser(s)
	signIn := func() {
		provider.QueueUser(&mockoidc.MockUser{Subject: "1", Email: program.Email, EmailVerified: true})
		response, err := browser.Get(s.URL + "/auth/oidc/start")
		require.NoError(t, err)
		require.NoError(t, response.Body.Close())
	}
	recheck := func(status int, code, description string) {
		provider.QueueError(&mockoidc.ServerError{Code: status, Error: code, Description: description})
		_, _ = s.Auth.Recheck(t.Context())
	}
	signIn()
	answered, err := s.Auth.Recheck(t.Context())
	require.NoError(t, err)
	assert.Equal(t, 1, answered)
	ends, err := s.DB.Read.Token.Query().Where(token.KindEQ(token.KindSESSION)).Only(s.System())
	require.NoError(t, err)
	assert.WithinDuration(t, time.Now().Add(24*time.Hour), *ends.ExpiresAt, time.Minute)

	recheck(http.StatusServiceUnavailable, "temporarily_unavailable", "")
	recheck(http.StatusBadRequest, "invalid_grant", "Token is not active")
	assert.Equal(t, program.UserID, program.Do(`{ viewer { id } }`).Get("viewer.id").Str)

	signIn()
	recheck(http.StatusBadRequest, "invalid_grant", "User disabled")
	assert.Nil(t, browser.viewer().Value())
	assert.Contains(t, program.Refused(`{ viewer { id } }`).Message, "suspended")
	assert.Equal(t, `["Grace"]`, alertsOf(s.Client, "USER_GONE").Get("#.subject").Raw)
	signIn()
	program.Do(`{ viewer { id } }`)
}
