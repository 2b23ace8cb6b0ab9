package flow

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"belfry/internal/flow/plan"
	"belfry/internal/httpcall"
	"belfry/internal/secret"
	"belfry/internal/variable"
)

func TestAFlowsSecretsAreReadOnceAndMaskedInLaterSteps(t *testing.T) {
	request := func(key, address string, after ...string) plan.Step {
		return plan.Step{Key: key, After: after, Action: plan.Action{HTTP: &plan.HTTP{Method: "GET", URL: address}}}
	}
	steps := []plan.Step{
		request("first", "https://example.com/{{secrets.FIRST}}"),
		request("second", "https://example.com/{{secrets.SECOND}}", "first"),
	}
	steps[0].Action.HTTP.Headers = []httpcall.Header{
		{Name: "Key", Value: "a-long-header-key", Secret: true},
		{Name: "Tenant", Value: "tenant7", Secret: true},
	}
	headers, err := takeHeaders(steps)
	require.NoError(t, err)
	graph, err := plan.Compile(plan.Definition{Steps: steps})
	require.NoError(t, err)

	var read []string
	readVariables := func(_ context.Context, names []string) (variable.Secrets, error) {
		read = append(read, names...)
		return variable.Secrets{names[0]: "the-value-of-" + names[0]}, nil
	}
	secrets := newRunSecrets(graph, headers, readVariables, nil)
	hide := func(step int, text string) string {
		masker, err := secrets.maskerFor(t.Context(), graph.Nodes[step])
		require.NoError(t, err)
		return masker.Hide(text)
	}

	assert.Equal(t, "the-value-of-SECOND", hide(0, "the-value-of-SECOND"), "a later step has sent nothing yet")
	assert.Equal(t, secret.Mask, hide(1, "the-value-of-FIRST"))
	assert.Equal(t, secret.Mask, hide(1, "a-long-header-key"))
	assert.Equal(t, "tenant7", hide(1, "tenant7"), "a short value may be data")
	secrets.noteSent(graph.Nodes[0], variable.Secrets{"FIRST": "a-token-renewed-since"})
	assert.Equal(t, secret.Mask, hide(1, "a-token-renewed-since"))
	assert.Equal(t, []string{"FIRST", "SECOND"}, read)
}
