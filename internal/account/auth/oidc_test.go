package auth

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestWhoseAddressIsVerified(t *testing.T) {
	const entra = "https://login.microsoftonline.com/t1/v2.0"
	for name, c := range map[string]struct {
		token, userInfo string
		want            *bool
	}{
		"Okta":                       {`{"email":"a@x.com"}`, `{"email":"a@x.com","email_verified":true}`, new(true)},
		"denied in UserInfo":         {`{"email":"a@x.com"}`, `{"email_verified":false}`, new(false)},
		"another address":            {`{"email":"a@x.com"}`, `{"email":"b@x.com","email_verified":true}`, nil},
		"Entra's own flag":           {`{"email":"a@x.com","xms_edov":true}`, `{}`, new(true)},
		"an Entra member":            {`{"email":"A@x.com","tid":"t1","preferred_username":"a@x.com"}`, `{}`, new(true)},
		"a member with a chosen one": {`{"email":"boss@x.com","tid":"t1","preferred_username":"a@x.com"}`, `{}`, nil},
		"an Entra guest":             {`{"email":"a@x.com","tid":"t1","idp":"live.com","preferred_username":"a@x.com"}`, `{}`, nil},
	} {
		assert.Equal(t, c.want, identityOf(entra, "1", "groups", []byte(c.token), []byte(c.userInfo)).EmailVerified, name)
	}
}

func TestTooManyGroupsAreNotNone(t *testing.T) {
	for token, want := range map[string]bool{`{"_claim_names":{"groups":"src1"}}`: true, `{"hasgroups":true}`: true, `{"groups":[]}`: false, `{}`: false} {
		assert.Equal(t, want, identityOf("i", "1", "groups", []byte(token), nil).GroupsUnknown, token)
	}
}
