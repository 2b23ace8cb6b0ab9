package llm

import "slices"

// Effort is how hard a model thinks, spelled as in the API.
type Effort string

// Efforts lists the levels from least to most.
var Efforts = []Effort{"NONE", "MINIMAL", "LOW", "MEDIUM", "HIGH", "XHIGH", "MAX"}

// Clamp returns the offered level nearest to e; of two as near, the lower, which costs less.
// It is empty when e is, or when nothing is offered.
func (e Effort) Clamp(offered []Effort) Effort {
	at := slices.Index(Efforts, e)
	if at < 0 {
		return ""
	}
	for distance := range Efforts {
		for _, i := range []int{at - distance, at + distance} {
			if i >= 0 && i < len(Efforts) && slices.Contains(offered, Efforts[i]) {
				return Efforts[i]
			}
		}
	}
	return ""
}
