package secret

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"html"
	"math/rand/v2"
	"net/url"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const key = "abcDEF/ghi+JKL123456"

func TestASecretIsMaskedHoweverItIsWritten(t *testing.T) {
	for _, written := range []string{
		key,
		`abcDEF\/ghi+JKL123456`,
		`abcDEF/ghi\u002BJKL123456`,
		`abcDEF\\\/ghi\\u002bJKL123456`,
		`abcDEF\x2fghi\+JKL123456`,
		`abcDEF&#x2F;ghi&#43;JKL123456`,
		`abcDEF&sol;ghi&plus;JKL123456`,
		`abcDEF&amp;#x2F;ghi+JKL123456`,
		`abcDEF\u0026#x2F;ghi+JKL123456`,
		`abcDEF%2Fghi%2bJKL123456`,
		`abcDEF%252Fghi%252BJKL123456`,
		`%61bcDEF/ghi+JKL12345%36`,
		`abcDEF/ghi JKL123456`,
		"abcDE\x1b[31mF/ghi+JKL123456",
		`abcDE\u001b[1;31mF\/ghi+JKL123456`,
		strings.Join(strings.Split(key, ""), "\x00"),
	} {
		assert.Equal(t, `50% &amp; \n<******** >`, Hide(`50% &amp; \n<`+written+` >`, key), written)
	}
}

func TestMasking(t *testing.T) {
	for _, c := range []struct{ name, secret, text, want string }{
		{"an erased secret", "", "plain text", "plain text"},
		{"a blank secret", " \n", "plain text", "plain text"},
		{"a token without its scheme", "Bearer t0ken-t0ken", "got t0ken-t0ken from Bearer", "got ******** from Bearer"},
		{"a cookie's value", "session=0123abcd4567; theme=dark", "dark 0123abcd4567", "dark ********"},
		{"ordinary values in a cookie", "env=production; since=2026-10-01T00:00:00Z", "production 2026-10-01T00:00:00Z", "production 2026-10-01T00:00:00Z"},
		{"JSON after a byte order mark", "1234", "\ufeff" + `{"a":1234}`, "\ufeff" + `{"a":1234}`},
		{"a form's blanks", "open sesame", "q=open+sesame&r=open%20sesame", "q=********&r=********"},
		{"an escape in the secret itself", "p%41ss/word", `p%41ss\/word`, "********"},
		{"an emoji", "tür😀schlüssel", `t\u00fcr\ud83d\ude00schl%C3%BCssel`, "********"},
		{"inside a word", "hunter2", "mysql -phunter2", "mysql -p********"},
		{"a short secret only as a word", "prod", "product of prod.", "product of ********."},
		{"digits only as a whole number", "1234", "51234 0.1234 1234.5 1234-01-31 a1234f pin=1234.", "51234 0.1234 1234.5 1234-01-31 a1234f pin=********."},
		{"short numbers of JSON", "1234", `{"n":1234,"m":[51234.5,-1234],"pin":"1234"}`, `{"n":1234,"m":[51234.5,-1234],"pin":"********"}`},
		{"short numbers in lines of JSON", "1234", "[1234]\n  \"n\": 1234,\n1234\n", "[1234]\n  \"n\": 1234,\n********\n"},
		{"a long number of JSON", "80417733", `{"pin": 80417733, "n": 804177330}`, `{"pin": "********", "n": 804177330}`},
		{"a match that begins inside an escape", "nabcdef", `["\nabcdef"]`, `["********"]`},
		{"a secret that is JSON", `{"user":"a","pin":12}`, `[{"user":"a","pin":12},1]`, `[{"********":"********","********":"********"},1]`},
		{"each line of a key", "{\n  first line\n  xyz\n}", "{ xyz } and first line", "{ ******** } and ********"},
	} {
		assert.Equal(t, c.want, Hide(c.text, c.secret), c.name)
	}
}

func TestASecretIsMaskedInBase64(t *testing.T) {
	for _, user := range []string{"", "a:", "bo:", "ann:"} {
		masked := Hide("Basic "+base64.StdEncoding.EncodeToString([]byte(user+key)), key)
		assert.Regexp(t, `^Basic .{0,6}\*{8}.{0,3}$`, masked)
	}
}

func inJSON(text string) string {
	quoted, _ := json.Marshal(text)
	return strings.ReplaceAll(string(quoted[1:len(quoted)-1]), "/", `\/`)
}

func inCodePoints(text string) string {
	var out strings.Builder
	for _, unit := range utf16.Encode([]rune(text)) {
		fmt.Fprintf(&out, `\u%04X`, unit)
	}
	return out.String()
}

func TestAnyTwoEscapingsLeaveValidJSONAndNoSecret(t *testing.T) {
	random := rand.New(rand.NewPCG(24, 1))
	letters := []rune(`QZ7/+&<"'\%=ä😀`)
	escapings := []func(string) string{inJSON, inCodePoints, url.QueryEscape, url.PathEscape, html.EscapeString}
	for range 3000 {
		secret := "QZ"
		for range 6 + random.IntN(10) {
			secret += string(letters[random.IntN(len(letters))])
		}
		secret += "ZQ"
		written := inJSON(escapings[random.IntN(len(escapings))](secret))
		require.Equal(t, `{"echo": "got ******** back", "n": 7}`, Hide(`{"echo": "got `+written+` back", "n": 7}`, secret), "%s as %s", secret, written)
	}
}

func TestAStreamMasksAlikeWhereverItIsDivided(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 7))
	text := "start " + key + " and " + inJSON(key) + "\r50% open sesame\n" + `{"n": 1234, "k": "` + inJSON(key) + `"}` + "\nend 1234"
	for _, masker := range []Masker{NewMasker(key, "1234"), NewMasker(key, "open sesame")} {
		for range 500 {
			stream := masker.Stream()
			var got []byte
			for rest := text; rest != ""; {
				size := 1 + random.IntN(min(len(rest), 20))
				got = append(got, stream.Feed([]byte(rest[:size]))...)
				rest = rest[size:]
			}
			require.Equal(t, masker.Hide(text), string(append(got, stream.Flush()...)))
		}
	}
}

func TestAStreamHoldsBackOnlyItsLastWord(t *testing.T) {
	stream := NewMasker("hunter2").Stream()
	assert.Equal(t, "progress 10% ", string(stream.Feed([]byte("progress 10% hun"))))
	assert.Equal(t, "hungry\n", string(stream.Feed([]byte("gry\n"))))
}

func FuzzHide(f *testing.F) {
	f.Add(`{"a":"abcDEF\/ghi\u002BJKL123456","n":1234}`, key)
	f.Add(`["\ud83d\ude00 &#x2F; %2F", 123456]`, "123456")
	f.Add(`"a": "\\\"", `, `\"`)
	f.Fuzz(func(t *testing.T, text, secret string) {
		masked := Hide(text, secret)
		if json.Valid([]byte(text)) && isJSON(text) {
			require.True(t, json.Valid([]byte(masked)), masked)
		}
	})
}
