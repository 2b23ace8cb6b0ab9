package watch

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"belfry/internal/api"
	"belfry/internal/secret"
)

func TestAPasswordIsErasedAndStaysWithItsAccount(t *testing.T) {
	box, err := secret.New("a key")
	require.NoError(t, err)
	account := mailbox{Host: "Mail.example.com", Port: 993, Security: api.SMTPSecurityTLS, Username: "ann"}

	first := account
	first.Password = "hush"
	sealed, err := first.prepare(box, nil)
	require.NoError(t, err)
	assert.Empty(t, first.Password)

	unchanged := account
	kept, err := unchanged.prepare(box, sealed)
	require.NoError(t, err)
	plain, err := box.Open(kept)
	require.NoError(t, err)
	assert.Equal(t, "mail.example.com 993 TLS ann\nhush", string(plain))

	moved := account
	moved.Port = 143
	_, err = moved.prepare(box, sealed)
	assert.ErrorContains(t, err, "must be given again")
}
