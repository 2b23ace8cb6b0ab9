package flow

import (
	"fmt"

	"belfry/ent"
	"belfry/internal/apperr"
	"belfry/internal/flow/plan"
	"belfry/internal/httpcall"
	"belfry/internal/secret"
)

// secretHeaders returns the secret headers of a flow's steps. Those that cannot be decrypted count as not stored.
func (s *Service) secretHeaders(row *ent.Flow) secret.Set {
	secrets, _ := s.Box.OpenSet(row.HeadersSealed, secret.Headers{})
	return secrets
}

// keepHeaders gives each secret header that an edit leaves empty its stored value.
func keepHeaders(steps []plan.Step, stored secret.Set) {
	for _, step := range steps {
		if step.Action.HTTP != nil {
			step.Action.HTTP.KeepSecrets(step.Key, stored)
		}
	}
}

// checkRequests applies the rules for a request that is being saved to each HTTP step.
func (s *Service) checkRequests(def stored) error {
	for i, step := range def.Steps {
		request := step.Action.HTTP
		if request == nil {
			continue
		}
		if err := request.CheckSaving(httpcall.ListedHeader); err != nil {
			return apperr.Under(requestField(i), err)
		}
		if err := s.Calls.CheckAddress(request, def.Trusted); err != nil {
			return apperr.Under(requestField(i), err)
		}
	}
	return nil
}

func requestField(step int) string { return fmt.Sprintf("steps.%d.action.http", step) }

// takeHeaders takes the values of secret headers out of the steps, and returns them.
func takeHeaders(steps []plan.Step) (secret.Set, error) {
	secrets := secret.Set{}
	for i, step := range steps {
		if step.Action.HTTP == nil {
			continue
		}
		if err := step.Action.HTTP.TakeSecrets(step.Key, secrets); err != nil {
			return nil, apperr.Under(requestField(i), err)
		}
	}
	return secrets, nil
}
