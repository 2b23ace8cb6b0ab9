package flow

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"belfry/internal/apperr"
	"belfry/internal/flow/plan"
	"belfry/internal/plainjson"
	"belfry/internal/tmpl"
)

// headerKey ties a secret to its step and host, so that an edit cannot send it elsewhere.
func headerKey(step plan.Step, name string) string {
	return step.Key + " " + step.Action.HTTP.Origin() + " " + strings.ToLower(name)
}

// openHeaders returns a flow's secret headers by headerKey. Those that cannot be decrypted count as not stored.
func (s *Service) openHeaders(sealed []byte) (secrets map[string]string) {
	if plain, err := s.Box.Open(sealed); err != nil || json.Unmarshal(plain, &secrets) != nil {
		return nil
	}
	return secrets
}

// secretHeader is a secret header of a step, with its place in the API's input.
type secretHeader struct {
	*plan.Header
	key, field string
}

func secretHeaders(steps []plan.Step) []secretHeader {
	var found []secretHeader
	for i, step := range steps {
		if step.Action.HTTP == nil {
			continue
		}
		for j := range step.Action.HTTP.Headers {
			header := &step.Action.HTTP.Headers[j]
			if header.Secret {
				field := fmt.Sprintf("steps.%d.action.http.headers.%d.value", i, j)
				found = append(found, secretHeader{Header: header, key: headerKey(step, header.Name), field: field})
			}
		}
	}
	return found
}

// KeepHeaders gives each secret header that an edit leaves empty its value from before, so that it is checked like a new one.
func (s *Service) KeepHeaders(steps []plan.Step, before []byte) {
	stored := s.openHeaders(before)
	for _, header := range secretHeaders(steps) {
		header.Value = cmp.Or(header.Value, stored[header.key])
	}
}

// SealHeaders takes the secret values out of steps.
func (s *Service) SealHeaders(steps []plan.Step) ([]byte, error) {
	secrets := map[string]string{}
	for _, header := range secretHeaders(steps) {
		if header.Value == "" {
			return nil, apperr.Invalid(header.field, "is needed: no secret is stored for this step and host")
		}
		secrets[header.key] = header.Value
		header.Reads = tmpl.Known(header.Value)
		header.Value = ""
	}
	if len(secrets) == 0 {
		return []byte{}, nil
	}
	return s.Box.Seal(plainjson.Encode(secrets)), nil
}
