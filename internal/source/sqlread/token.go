package sqlread

// NextToken returns the first token of a text that is not empty, as the engine reads it, and whether it is a space or a comment.
// A number comes one character at a time.
func NextToken(kind Kind, text string) (token string, blank bool) { return nextToken(kind, text) }
