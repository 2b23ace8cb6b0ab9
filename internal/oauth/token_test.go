package oauth

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/oauth2"

	"belfry/internal/config"
	"belfry/internal/db"
	"belfry/internal/db/dbtest"
	"belfry/internal/secret"
	"belfry/internal/target"
)

func TestATokenIsRenewedOnlyNearItsEndAndWithTheLatestRefreshToken(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, d *db.DB) {
		// The first token is about to expire, the provider then fails once, and the last token lasts an hour.
		answers := []string{
			`{"access_token": "brief", "refresh_token": "second", "expires_in": 10}`,
			"",
			`{"access_token": "lasting", "expires_in": 3600}`,
			`{"access_token": "after a refusal", "expires_in": 3600}`,
		}
		received := make(chan string, len(answers))
		provider := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			answer := answers[len(received)]
			received <- r.FormValue("refresh_token")
			w.Header().Set("Content-Type", "application/json")
			if answer == "" {
				w.WriteHeader(http.StatusServiceUnavailable)
			}
			_, _ = io.WriteString(w, answer)
		}))
		defer provider.Close()
		box, err := secret.New("a key")
		require.NoError(t, err)
		s := &SignIns{DB: d, Box: box, Config: &config.Config{}}
		holder := Holder{ID: "chn_1", Name: "Mail"}
		client := oauth2.Config{ClientID: "belfry", Endpoint: oauth2.Endpoint{TokenURL: provider.URL, AuthStyle: oauth2.AuthStyleInParams}}
		grant := Grant{Config: client, Token: &oauth2.Token{RefreshToken: "first"}, Pasted: true, Trusted: true}
		require.NoError(t, s.Ensure(t.Context(), holder, grant))

		token, err := s.Token(t.Context(), holder, true)
		require.NoError(t, err)
		assert.Equal(t, "brief", token)

		_, err = s.Token(t.Context(), holder, true)
		failure, ok := errors.AsType[*target.Failure](err)
		require.True(t, ok, err)
		assert.True(t, failure.Transient)

		for range 2 {
			token, err = s.Token(t.Context(), holder, true)
			require.NoError(t, err)
			assert.Equal(t, "lasting", token)
			require.NoError(t, s.Expire(t.Context(), holder, "brief"))
		}
		require.NoError(t, s.Expire(t.Context(), holder, "lasting"))
		token, err = s.Token(t.Context(), holder, true)
		require.NoError(t, err)
		assert.Equal(t, "after a refusal", token)
		assert.Equal(t, []string{"first", "second", "second"}, []string{<-received, <-received, <-received})
	})
}
