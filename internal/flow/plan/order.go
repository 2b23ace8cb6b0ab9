package plan

import (
	"cmp"
	"slices"
	"strings"

	"github.com/samber/lo"
)

// UpTo returns the steps that may have begun by the time that one ends: all but those that wait for it.
// Inside a for-each step, that is the whole body, since other items may be further on.
func (p *Plan) UpTo(n *Node) []*Node {
	own := n.outermost()
	later := map[string]bool{}
	waitsForIt := func(other *Node) bool { return other.Key == own || later[other.Key] }
	for grew := true; grew; {
		grew = false
		for _, other := range p.Nodes {
			if !later[other.Key] && slices.ContainsFunc(other.waits, waitsForIt) {
				later[other.Key] = true
				grew = true
			}
		}
	}
	return lo.Reject(p.Nodes, func(other *Node, _ int) bool { return later[other.outermost()] })
}

// outermost is the key of the for-each step that a step is inside, or else its own.
func (n *Node) outermost() string { return cmp.Or(n.Inside, n.Key) }

// Reads lists the variables that a step reads.
func (n *Node) Reads() []string {
	return lo.Map(n.references, func(ref reference, _ int) string { return ref.path })
}

// Sources returns the steps from whose outputs one of a step's variables may have its value.
func (p *Plan) Sources(n *Node, path string) []*Node {
	root, below, _ := strings.Cut(path, ".")
	if root == "item" {
		return p.listedBy(p.byKey[n.Inside])
	}
	key, _, _ := strings.Cut(below, ".")
	source := p.byKey[key]
	if root != "steps" || source == nil {
		return nil
	}
	if source.Action.ForEach != nil {
		return slices.Concat(source.body, p.listedBy(source))
	}
	return []*Node{source}
}

// listedBy returns the steps from which a for-each step takes its items, also by way of other for-each steps.
func (p *Plan) listedBy(loop *Node) []*Node {
	var sources []*Node
	for loops := []*Node{loop}; len(loops) > 0; loops = loops[1:] {
		for _, key := range loops[0].Needs {
			needed := p.byKey[key]
			if slices.Contains(sources, needed) {
				continue
			}
			sources = append(sources, needed)
			if needed.Action.ForEach != nil {
				sources = append(sources, needed.body...)
				loops = append(loops, needed)
			}
		}
	}
	return sources
}
