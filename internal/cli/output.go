package cli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"

	"github.com/caarlos0/env/v11"

	"belfry/internal/client"
	"belfry/internal/tmpl"
)

func (c *Console) getenv(name string) string { return env.ToMap(c.Environ)[name] }

// api is the server that the remote commands call.
func (c *Console) api() client.HTTP {
	return client.HTTP{URL: cmp.Or(strings.TrimSpace(c.getenv("BELFRY_URL")), "http://127.0.0.1:8080"), Token: strings.TrimSpace(c.getenv("BELFRY_TOKEN"))}
}

// plain keeps text from steering the terminal.
func plain(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return -1
		}
		return r
	}, text)
}

func (c *Console) say(lines ...string) error {
	_, err := fmt.Fprintln(c.Out, plain(strings.Join(lines, "\n")))
	return err
}

// note writes progress and remarks, apart from the output.
func (c *Console) note(format string, args ...any) {
	_, _ = fmt.Fprintln(c.Err, plain(fmt.Sprintf(format, args...)))
}

func (c *Console) rowsSoFar(rows int) {
	if rows%5000 == 0 {
		c.note("%d rows so far…", rows)
	}
}

func (c *Console) table(rows ...[]string) error {
	w := tabwriter.NewWriter(c.Out, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		for i, cell := range row {
			row[i] = cmp.Or(tmpl.OneLine(cell, 200), "-")
		}
		_, _ = fmt.Fprintln(w, strings.Join(row, "\t")) // Flush reports it
	}
	return w.Flush()
}

// format is the flag of the commands that print for people or for programs.
type format struct {
	JSON bool `help:"Print JSON."`
}

func (f format) print(console *Console, value any, forPeople func() error) error {
	if !f.JSON {
		return forPeople()
	}
	encoder := json.NewEncoder(console.Out)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}

func moment(t *time.Time) string {
	if t == nil {
		return ""
	}
	return t.Local().Format("2006-01-02 15:04:05 MST")
}

// word and enum convert between DEAD_LETTER and dead-letter.
func word(enum string) string { return strings.ReplaceAll(strings.ToLower(enum), "_", "-") }

func enums(words []string) []string {
	values := make([]string, len(words))
	for i, w := range words {
		values[i] = strings.ReplaceAll(strings.ToUpper(w), "-", "_")
	}
	return values
}
