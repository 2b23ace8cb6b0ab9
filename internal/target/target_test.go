package target

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

type remoteKind struct {
	Kind
	Remote
}

type wrappedKind struct{ Kind }

func (w wrappedKind) Unwrap() Kind { return w.Kind }

func TestAWrapperHidesNoOptionalInterface(t *testing.T) {
	kind := wrappedKind{wrappedKind{remoteKind{}}}
	_, remote := As[Remote](kind)
	_, keeps := As[Keeper](kind)
	assert.Equal(t, []bool{true, false}, []bool{remote, keeps})
}
