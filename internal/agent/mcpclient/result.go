package mcpclient

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"belfry/internal/api"
)

// resultText gives a model what it can read of a result, and names the rest.
func resultText(result *mcp.CallToolResult) string {
	var parts []string
	leftOut := func(what string, size int) {
		parts = append(parts, fmt.Sprintf("[The tool also returned %s, %d bytes, which is not text and cannot be shown to you.]", what, size))
	}
	for _, content := range result.Content {
		switch c := content.(type) {
		case *mcp.TextContent:
			parts = append(parts, c.Text)
		case *mcp.ResourceLink:
			parts = append(parts, c.URI)
		case *mcp.ImageContent:
			leftOut("an image", len(c.Data))
		case *mcp.AudioContent:
			leftOut("a sound", len(c.Data))
		case *mcp.EmbeddedResource:
			switch r := api.Or(c.Resource, mcp.ResourceContents{}); {
			case len(r.Blob) == 0:
				parts = append(parts, r.Text)
			case utf8.Valid(r.Blob) && (strings.HasPrefix(r.MIMEType, "text/") || strings.HasSuffix(r.MIMEType, "json")):
				parts = append(parts, string(r.Blob))
			default:
				leftOut(strings.TrimSpace("the file "+r.URI+" "+r.MIMEType), len(r.Blob))
			}
		}
	}
	// Most servers repeat the structured content as text; some give only a sentence about it.
	repeated := slices.ContainsFunc(parts, func(part string) bool {
		var value any
		return json.Unmarshal([]byte(part), &value) == nil && reflect.DeepEqual(value, result.StructuredContent)
	})
	if result.StructuredContent != nil && !repeated {
		encoded, _ := json.Marshal(result.StructuredContent) // it was decoded from JSON
		parts = append(parts, string(encoded))
	}
	return strings.Join(parts, "\n")
}
