package audience

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"belfry/internal/run"
)

func TestAPartIsNamedByItsFirstValueThatIsNoAddress(t *testing.T) {
	for row, want := range map[string]string{
		`{"mail":"ann@example.org","region":"North"}`: "North",
		`{"shop":12,"region":"North"}`:                "12",
		`{"mail":"ann@example.org"}`:                  "ann@example.org",
	} {
		assert.Equal(t, want, run.PartName([]byte(row)), row)
	}
}

func TestAListedAudienceMustBeAListOfObjects(t *testing.T) {
	for rows, valid := range map[string]bool{`[]`: true, `[{"region":"North"}]`: true, `{"region":"North"}`: false, `["North"]`: false} {
		_, err := checkRows("audienceRows", []byte(rows))
		assert.Equal(t, valid, err == nil, rows)
	}
}

func TestACorrectedRowDiffersOnlyInItsAddress(t *testing.T) {
	row := func(region, email string) string { return `{"region":"` + region + `","email":"` + email + `"}` }
	broken, ann, bo, cy := row("North", "n/a"), row("North", "ann@x"), row("North", "bo@x"), row("North", "cy@x")
	const none, unclear = -1, -2
	for name, c := range map[string]struct {
		then, now []string
		want      int
	}{
		"unchanged":                    {[]string{broken}, []string{broken, ann}, none},
		"corrected":                    {[]string{broken}, []string{row("South", "bo@x"), ann}, 1},
		"beside another of its region": {[]string{ann, broken}, []string{ann, bo}, 1},
		"removed":                      {[]string{ann, broken}, []string{ann, row("South", "bo@x")}, none},
		"two were corrected":           {[]string{broken, row("North", "")}, []string{bo, cy}, 0},
		"one of two new rows":          {[]string{broken}, []string{bo, cy}, unclear},
	} {
		place, err := successor(broken, c.then, c.now, []string{"email"})
		if err != nil {
			place = unclear
		}
		assert.Equal(t, c.want, place, name)
	}
}
