package uses

import (
	"bytes"
	"context"
	"encoding/json"
	"strings"

	"github.com/tidwall/gjson"

	"belfry/ent/variable"
	"belfry/internal/db"
	"belfry/internal/i18n"
	"belfry/internal/tmpl"
)

// Variable is the use of a variable or a secret.
type Variable struct {
	Name   string
	Secret bool
}

// Check implements Use.
func (v Variable) Check(ctx context.Context, s *Survey) (i18n.Text, error) {
	readable, err := s.Client.Variable.Query().Where(variable.Name(db.Clean(v.Name)), variable.Secret(v.Secret)).Exist(ctx)
	if err != nil || readable {
		return "", err
	}
	return i18n.Say("{{%s}} has no value, or is not shared with the schedule's owner.", v.path()), nil
}

// path is the variable as a template writes it.
func (v Variable) path() string {
	if v.Secret {
		return "secrets." + v.Name
	}
	return "vars." + v.Name
}

// Parameter is the use of one of the schedule's parameters.
type Parameter struct{ Name string }

// Check implements Use. The answer differs from one schedule to the next, so schedule.MissingParameters gives it.
func (Parameter) Check(context.Context, *Survey) (i18n.Text, error) { return "", nil }

// InPaths returns the variables, secrets and parameters among paths such as vars.SHOP, secrets.KEY, params.store and event.id.
func InPaths(paths ...string) []Use {
	var found []Use
	for _, path := range paths {
		root, name, _ := strings.Cut(path, ".")
		if name == "" {
			continue
		}
		switch root {
		case "vars", "secrets":
			found = append(found, Variable{Name: name, Secret: root == "secrets"})
		case "params":
			parameter, _, _ := strings.Cut(name, ".")
			found = append(found, Parameter{Name: parameter})
		}
	}
	return found
}

// InTemplates returns the variables, secrets and parameters that templates read.
func InTemplates(templates ...string) []Use {
	var found []Use
	for _, template := range templates {
		found = append(found, InPaths(tmpl.Names(template)...)...)
	}
	return found
}

// InSettings is InTemplates for a JSON document in which every text, and every key, is a template.
func InSettings(document json.RawMessage) []Use {
	if !bytes.Contains(document, []byte("{{")) {
		return nil
	}
	return inNode(gjson.ParseBytes(document))
}

func inNode(node gjson.Result) []Use {
	if node.Type != gjson.JSON {
		return InTemplates(node.Str)
	}
	var found []Use
	for key, member := range node.ForEach {
		found = append(found, InTemplates(key.Str)...)
		found = append(found, inNode(member)...)
	}
	return found
}
