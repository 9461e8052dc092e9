package schema

import (
	"fmt"
	"strings"

	"go.yaml.in/yaml/v3"
)

// entry is one key of a mapping, in lower case, and its value.
type entry struct {
	key   string
	line  int
	value *yaml.Node
}

func newEntry(key, value *yaml.Node) entry {
	return entry{strings.ToLower(strings.TrimSpace(key.Value)), key.Line, value}
}

// entries lists a mapping's keys, with those that "<<" merges into it. As YAML
// has it, its own keys win over merged ones, and an earlier merge over a later.
func (r *reader) entries(n *yaml.Node, at Path) (all []entry) {
	taken, merged := map[string]bool{}, map[*yaml.Node]bool{}
	var collect func(*yaml.Node)
	collect = func(n *yaml.Node) {
		if merged[n] {
			return
		}
		merged[n] = true
		own, bases := r.ownEntries(n, at)
		for _, e := range own {
			if !taken[e.key] {
				taken[e.key] = true
				all = append(all, e)
			}
		}
		for _, base := range bases {
			collect(base)
		}
	}
	collect(n)
	return all
}

// ownEntries returns the keys written in a mapping, and the mappings it merges.
func (r *reader) ownEntries(n *yaml.Node, at Path) (own []entry, bases []*yaml.Node) {
	firstLine := map[string]int{}
	for i := 0; i+1 < len(n.Content); i += 2 {
		key := r.visit(n.Content[i])
		if key == nil {
			break
		}
		e := newEntry(key, n.Content[i+1])
		first, repeated := firstLine[e.key]
		switch {
		case key.Kind != yaml.ScalarNode:
			r.add(at, key.Line, "a key must be a word, not "+describe(key))
		case key.Tag == "!!merge":
			bases = append(bases, r.bases(e, at)...)
		case i > 0 && isAfterComma(n.Content[i-1], key) && isNull(e.value):
			r.add(at, e.line, fmt.Sprintf("the comma in %.20s,%.20s ends the value; write numbers without commas, as in 1500 or 0.5", n.Content[i-1].Value, key.Value))
		case repeated:
			r.add(at.Key(printable(e.key)), e.line, fmt.Sprintf("repeats the key on line %d; remove one", first))
		default:
			firstLine[e.key] = e.line
			own = append(own, e)
		}
	}
	return own, bases
}

// isAfterComma reports whether key is the rest of a number, as in {dwell: 1,5}.
func isAfterComma(before, key *yaml.Node) bool {
	return key.Line == before.Line && key.Column == before.Column+len(before.Value)+1 &&
		decimal.MatchString(before.Value) && decimal.MatchString(key.Value)
}

// bases returns the mappings that a merge key names.
func (r *reader) bases(merge entry, at Path) (bases []*yaml.Node) {
	items := []*yaml.Node{merge.value}
	if merge.value.Kind == yaml.SequenceNode {
		items = merge.value.Content
	}
	for _, item := range items {
		if item = r.visit(item); item == nil {
			break
		}
		if item.Kind == yaml.MappingNode {
			bases = append(bases, item)
		} else {
			r.add(at, merge.line, `"<<" merges mappings, as in "<<: *name", not `+describe(item))
		}
	}
	return bases
}
