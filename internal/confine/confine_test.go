package confine

import (
	"bytes"
	"context"
	"os"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"belfry/internal/apperr"
	"belfry/internal/i18n"
)

func exceeded(limit i18n.Text) error { return i18n.Errorf("%s", limit) }

var probe = &Task[string, int]{Name: "probe", Memory: 128 << 20, AtOnce: 1, Exceeded: exceeded, Work: func(_ context.Context, what string) (int, error) {
	switch what {
	case "grow":
		return len(bytes.Repeat([]byte{1}, 1<<30)), nil
	case "hang":
		time.Sleep(time.Hour)
	case "refuse":
		return 0, apperr.Invalid("file", "is bad")
	case "secret":
		return len(os.Getenv("BELFRY_SECRET_KEY")), nil
	}
	return os.Getpid(), nil
}}

func init() { probe.Serve() }

func TestAChildIsKeptUntilItPassesALimit(t *testing.T) {
	t.Setenv("BELFRY_SECRET_KEY", "hush")
	run := func(what string) (int, error) { return probe.Run(t.Context(), time.Minute, what) }
	first, err := run("")
	require.NoError(t, err)
	assert.NotEqual(t, os.Getpid(), first)
	_, err = run("refuse")
	assert.Equal(t, apperr.Invalid("file", "is bad"), err)
	known, _ := run("secret")
	assert.Zero(t, known)
	again, _ := run("")
	assert.Equal(t, first, again)

	_, err = probe.Run(t.Context(), 50*time.Millisecond, "hang")
	assert.EqualError(t, err, "time limit of 50ms")
	if runtime.GOOS == "linux" {
		_, err = run("grow")
		assert.EqualError(t, err, "memory limit of 128 MiB")
	}
	again, err = run("")
	require.NoError(t, err)
	assert.NotEqual(t, first, again)
}
