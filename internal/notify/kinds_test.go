package notify

import (
	"reflect"
	"testing"

	"github.com/stretchr/testify/assert"

	entchannel "belfry/ent/channel"
	"belfry/internal/api"
)

func TestEachMemberOfTheInputIsAKindOfItsOwn(t *testing.T) {
	var found []entchannel.Kind
	for field := range reflect.TypeFor[api.ChannelConfigInput]().Fields() {
		var in api.ChannelConfigInput
		reflect.ValueOf(&in).Elem().FieldByIndex(field.Index).Set(reflect.New(field.Type.Elem()))
		kind, _ := member(&in)
		found = append(found, kind)
	}
	assert.ElementsMatch(t, Kinds(), found)
	none, _ := member(&api.ChannelConfigInput{})
	assert.Empty(t, none)
}
