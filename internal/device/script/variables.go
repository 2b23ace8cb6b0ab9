package script

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"belfry/ent"
	"belfry/internal/api"
	"belfry/internal/apperr"
	"belfry/internal/secret"
	"belfry/internal/tmpl"
)

const (
	// MaxVariables is the most inputs of a script, and the most secrets.
	MaxVariables = 50
	// MaxValue is the longest value in bytes. Windows takes no more in one variable.
	MaxValue = 32_000
)

var variableName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]{0,99}$`)

// Parameters returns the inputs that a script declares.
func Parameters(row *ent.Script) (parameters []*api.ScriptParameter, err error) {
	if len(row.Inputs) > 0 {
		err = json.Unmarshal(row.Inputs, &parameters)
	}
	return parameters, err
}

// Environment completes the given values with the script's defaults. It takes declared inputs alone:
// whoever could set any variable, such as BASH_ENV, could change what a script does without the right to edit it.
func Environment(row *ent.Script, given map[string]string) (map[string]string, error) {
	parameters, err := Parameters(row)
	if err != nil {
		return nil, err
	}
	env := make(map[string]string, len(parameters))
	for _, p := range parameters {
		value, ok := given[p.Name]
		switch {
		case !ok && p.Default == nil:
			return nil, apperr.Invalid("inputs", "the script needs a value for its input %s", p.Name)
		case !ok:
			value = *p.Default
		}
		if err := checkValue("inputs", p.Name, value); err != nil {
			return nil, err
		}
		env[p.Name] = value
	}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if _, declared := env[name]; !declared {
			return nil, apperr.Invalid("inputs", "the script has no input named %q", name)
		}
	}
	return env, nil
}

// Secrets returns a script's secrets by name.
func (s *Service) Secrets(row *ent.Script) (map[string]string, error) {
	secrets, err := s.openSecrets(row)
	return secrets.ByName(), err
}

func (s *Service) openSecrets(row *ent.Script) (secret.Set, error) {
	secrets, err := s.Box.OpenSet(row.SecretsSealed, secret.Named{})
	if err != nil {
		return nil, fmt.Errorf("open the secrets of script %s: %w", row.ID, err)
	}
	return secrets, nil
}

// applyVariables replaces the lists that are not nil.
func (s *Service) applyVariables(
	m *ent.ScriptMutation, old *ent.Script, inputs []*api.ScriptParameter, secrets []*api.ScriptSecretInput,
) error {
	if inputs == nil && len(old.Inputs) > 0 {
		if err := json.Unmarshal(old.Inputs, &inputs); err != nil {
			return err
		}
	}
	if secrets == nil {
		for _, name := range old.SecretNames {
			secrets = append(secrets, &api.ScriptSecretInput{Name: name})
		}
	}

	taken := names{}
	for i, input := range inputs {
		if err := taken.add("inputs", i, input.Name); err != nil {
			return err
		}
		if err := checkValue(fmt.Sprintf("inputs.%d.default", i), input.Name, api.Or(input.Default, "")); err != nil {
			return err
		}
	}
	encoded, err := json.Marshal(inputs)
	if err != nil {
		return err
	}
	m.SetInputs(encoded)
	return s.applySecrets(m, old, secrets, taken)
}

func (s *Service) applySecrets(m *ent.ScriptMutation, old *ent.Script, secrets []*api.ScriptSecretInput, taken names) error {
	stored, err := s.openSecrets(old)
	if err != nil {
		return err
	}
	next := secret.Set{}
	secretNames := []string{}
	for i, given := range secrets {
		if err := taken.add("secrets", i, given.Name); err != nil {
			return err
		}
		field := fmt.Sprintf("secrets.%d.value", i)
		key := secret.Key{Name: given.Name}
		value, err := stored.AfterEdit(key, given.Value)
		if err != nil || value == "" {
			return apperr.Invalid(field, "must not be empty")
		}
		if err := checkValue(field, given.Name, value); err != nil {
			return err
		}
		if err := tmpl.CheckLiteral(field, api.Or(given.Value, "")); err != nil {
			return err
		}
		next[key] = value
		secretNames = append(secretNames, given.Name)
	}
	m.SetSecretNames(secretNames)
	m.SetSecretsSealed(s.Box.SealSet(next, secret.Named{}))
	return nil
}

// names holds a script's variables in upper case, since Windows does not tell cases apart.
type names map[string]bool

func (taken names) add(list string, index int, name string) error {
	field := fmt.Sprintf("%s.%d.name", list, index)
	upper := strings.ToUpper(name)
	switch {
	case index == MaxVariables:
		return apperr.Limit(list, "a script has at most %d %s", MaxVariables, list)
	case !variableName.MatchString(name):
		return apperr.Invalid(field, "must be up to 100 letters, digits and _, and not start with a digit")
	case strings.HasPrefix(upper, "BELFRY_"):
		return apperr.Invalid(field, "names that start with BELFRY_ are reserved")
	case taken[upper]:
		return apperr.Invalid(field, "%s is already an input or a secret", name)
	}
	taken[upper] = true
	return nil
}

func checkValue(field, name, value string) error {
	if len(value) > MaxValue {
		return apperr.Limit(field, "the value of %s has %d bytes; the limit is %d", name, len(value), MaxValue)
	}
	if strings.ContainsRune(value, 0) {
		return apperr.Invalid(field, "the value of %s must not contain a NUL character", name)
	}
	return nil
}
