package flow

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"belfry/internal/apperr"
	"belfry/internal/flow/plan"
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

// SealHeaders takes the secret values out of steps. One that is left out keeps its value from before.
func (s *Service) SealHeaders(steps []plan.Step, before []byte) ([]byte, error) {
	old, secrets := s.openHeaders(before), map[string]string{}
	for i, step := range steps {
		if step.Action.HTTP == nil {
			continue
		}
		for j, header := range step.Action.HTTP.Headers {
			if !header.Secret {
				continue
			}
			key := headerKey(step, header.Name)
			if secrets[key] = cmp.Or(header.Value, old[key]); secrets[key] == "" {
				return nil, apperr.Invalid(fmt.Sprintf("steps.%d.action.http.headers.%d.value", i, j), "is needed: no secret is stored for this step and host")
			}
			step.Action.HTTP.Headers[j].Value = ""
		}
	}
	if len(secrets) == 0 {
		return []byte{}, nil
	}
	return s.Box.Seal(plan.Encode(secrets)), nil
}
