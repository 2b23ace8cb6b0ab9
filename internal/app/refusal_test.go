package app_test

import (
	"bufio"
	"bytes"
	"fmt"
	"net"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"belfry/internal/app/apptest"
)

func TestARefusalReachesAClientThatSendsAllBeforeItReads(t *testing.T) {
	t.Parallel()
	s := apptest.New(t)
	body := bytes.Repeat([]byte("x"), 16<<20)
	for _, c := range []struct {
		path, token string
		status      int
	}{
		{"/graphql", s.Token, http.StatusRequestEntityTooLarge},
		{"/uploads?name=a.csv", "expired", http.StatusUnauthorized},
		{"/uploads", s.Token, http.StatusBadRequest},
	} {
		t.Run(fmt.Sprint(c.status), func(t *testing.T) {
			request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, s.URL+c.path, bytes.NewReader(body))
			require.NoError(t, err)
			request.Close = true
			request.Header.Set("Authorization", "Bearer "+c.token)
			request.Header.Set("Content-Type", "application/json")
			conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", strings.TrimPrefix(s.URL, "http://"))
			require.NoError(t, err)
			defer func() { _ = conn.Close() }()
			require.NoError(t, request.Write(conn))
			response, err := http.ReadResponse(bufio.NewReader(conn), request)
			require.NoError(t, err)
			assert.Equal(t, c.status, response.StatusCode)
			assert.NoError(t, response.Body.Close())
		})
	}
}

func TestAnIdThatIsNotTextIsNotFound(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		response, _ := s.Request(http.MethodGet, "/files/a%00%ff", nil)
		assert.Equal(t, http.StatusNotFound, response.StatusCode)
	})
}
