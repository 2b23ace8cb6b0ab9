package audience

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/tidwall/gjson"
)

func TestAPartIsNamedByItsFirstValueThatIsNoAddress(t *testing.T) {
	for row, want := range map[string]string{
		`{"mail":"ann@example.org","region":"North"}`: "North",
		`{"shop":12,"region":"North"}`:                "12",
		`{"mail":"ann@example.org"}`:                  "ann@example.org",
	} {
		assert.Equal(t, want, nameOf(gjson.Parse(row)), row)
	}
}

func TestAListedAudienceMustBeAListOfObjects(t *testing.T) {
	for rows, valid := range map[string]bool{`[]`: true, `[{"region":"North"}]`: true, `{"region":"North"}`: false, `["North"]`: false} {
		_, err := checkRows("audienceRows", []byte(rows))
		assert.Equal(t, valid, err == nil, rows)
	}
}
