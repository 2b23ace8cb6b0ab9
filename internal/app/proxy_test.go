package app_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/mod/semver"

	"belfry/internal/app/apptest"
)

func TestTheProxyOfComposeFailsOver(t *testing.T) {
	t.Parallel()
	said, _ := exec.CommandContext(t.Context(), "caddy", "version").Output()
	if version, _, _ := strings.Cut(string(said), " "); semver.Compare(version, "v2.11") < 0 {
		t.Skip("no Caddy 2.11 or later is on PATH")
	}
	one, two, free := apptest.New(t), apptest.New(t), httptest.NewServer(nil)
	free.Close()
	settings, err := os.ReadFile("../../deploy/Caddyfile")
	require.NoError(t, err)
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(dir+"/Caddyfile", append([]byte("{\n\tadmin off\n\tdefault_bind 127.0.0.1\n}\n"), settings...), 0o600))
	caddy := exec.CommandContext(t.Context(), "caddy", "run")
	caddy.Dir, caddy.Env = dir, []string{"HOME=" + dir, "PORT=" + free.URL[strings.LastIndex(free.URL, ":")+1:], "INSTANCES=" + one.URL + " " + two.URL}
	require.NoError(t, caddy.Start())
	t.Cleanup(func() { _ = caddy.Wait() })
	status := func() int {
		res, err := http.Post(free.URL+"/graphql", "application/json", strings.NewReader(`{"query":"{ __typename }"}`))
		if err != nil {
			return 0
		}
		defer res.Body.Close()
		return res.StatusCode
	}
	one.Until("the proxy listens", func() bool { return status() == http.StatusOK })
	one.Stop()
	for range 20 {
		assert.Equal(t, http.StatusOK, status())
	}
}
