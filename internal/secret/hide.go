package secret

import "strings"

// minHidden is the shortest secret that Hide looks for. A shorter one would match ordinary text.
const minHidden = 8

// Hide masks the secrets that an outside service repeats in its answer, which people who may not
// know them can read in the run. Of "Bearer TOKEN", the token alone is masked too.
func Hide(text string, secrets ...string) string {
	for _, secret := range secrets {
		for _, part := range []string{secret, secret[strings.LastIndexByte(secret, ' ')+1:]} {
			if len(part) >= minHidden {
				text = strings.ReplaceAll(text, part, "********")
			}
		}
	}
	return text
}
