package document

import (
	"bytes"
	"encoding/json"

	"github.com/klauspost/compress/gzip"
	"github.com/samber/lo"
)

// Pack gives blocks as a run stores them: a JSON list under gzip, in which a block of plain Markdown is a string.
func Pack(blocks []Block) []byte {
	entries := lo.Map(blocks, func(b Block, _ int) any {
		if b.Kind == KindText && b.Title == "" {
			return b.Text
		}
		return b
	})
	// Writing strings to memory does not fail.
	var packed bytes.Buffer
	zip, _ := gzip.NewWriterLevel(&packed, gzip.StatelessCompression)
	_ = json.NewEncoder(zip).Encode(entries)
	_ = zip.Close()
	return packed.Bytes()
}

// Unpack reads what Pack gave.
func Unpack(packed []byte) ([]Block, error) {
	zip, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return nil, err
	}
	var entries []json.RawMessage
	if err := json.NewDecoder(zip).Decode(&entries); err != nil {
		return nil, err
	}
	blocks := make([]Block, len(entries))
	for i, entry := range entries {
		var into any = &blocks[i]
		if entry[0] == '"' {
			blocks[i].Kind = KindText
			into = &blocks[i].Text
		}
		if err := json.Unmarshal(entry, into); err != nil {
			return nil, err
		}
	}
	return blocks, nil
}
