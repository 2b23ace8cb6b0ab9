package secret

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEachLayoutReadsAndWritesItsStoredBytes(t *testing.T) {
	box, err := New("a key")
	require.NoError(t, err)
	for _, c := range []struct {
		layout Layout
		plain  string
		key    Key
	}{
		{Named{Destination: "https://a"}, `{"X-Key":"a\u0026b"}`, Key{Name: "X-Key", Destination: "https://a"}},
		{Headers{}, `{"fetch https://a x-key":"a&b"}`, Key{Step: "fetch", Name: "X-Key", Destination: "https://a"}},
		{Headers{}, `{" https://a x-key":"a&b"}`, Key{Name: "X-Key", Destination: "https://a"}},
		{Single{Key: Key{Name: "CRM"}}, "a&b", Key{Name: "CRM"}},
		{Password{}, "mail 993 TLS ann\na&b", Key{Destination: "mail 993 TLS ann"}},
	} {
		set, err := box.OpenSet(box.Seal([]byte(c.plain)), c.layout)
		require.NoError(t, err)
		assert.Equal(t, Set{c.key: "a&b"}, set)
		written, err := box.Open(box.SealSet(set, c.layout))
		require.NoError(t, err)
		assert.Equal(t, c.plain, string(written))
	}
}

func TestAnEditKeepsASecretOnlyForItsServer(t *testing.T) {
	here := Key{Name: "Key", Destination: "https://a"}
	elsewhere := Key{Name: "Key", Destination: "https://b"}
	stored := Set{here: "old"}
	for name, c := range map[string]struct {
		key   Key
		given *string
		want  string
		err   error
	}{
		"no value":              {key: here, want: "old"},
		"a value":               {key: here, given: new("new"), want: "new"},
		"a new server":          {key: elsewhere, err: ErrMoved},
		"a new server, a value": {key: elsewhere, given: new("new"), want: "new"},
		"another step":          {key: Key{Step: "b", Name: "Key", Destination: "https://a"}, err: ErrNotStored},
	} {
		got, err := stored.AfterEdit(c.key, c.given)
		assert.ErrorIs(t, err, c.err, name)
		assert.Equal(t, c.want, got, name)
	}
}
