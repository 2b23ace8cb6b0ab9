package table

import (
	"bytes"
	"encoding/json"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestALargeTableComesBackWhole(t *testing.T) {
	p, want := NewPacker([]string{"n"}), []any{"n"}
	for n := range 2 * large {
		require.True(t, p.Add([]any{n}))
		want = append(want, json.Number(strconv.Itoa(n)))
	}
	packed := p.Bytes()
	var got []any
	keep := func(cells []any) error { got = append(got, cells...); return nil }
	require.NoError(t, Each(bytes.NewReader(packed), keep))
	assert.Equal(t, want, got)
	assert.Error(t, Each(bytes.NewReader(packed[:len(packed)-20]), keep))
}
