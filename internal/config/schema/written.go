package schema

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Indent returns the number of spaces before the keys of the mapping at a path, or before the dashes of
// the list there. isBlock is false if that is written in braces or brackets, or does not come from a file.
func (r *Report) Indent(at Path) (spaces int, isBlock bool) {
	node := r.collections[at]
	if node == nil || node.Style&yaml.FlowStyle != 0 || node.Column == 0 {
		return 0, false
	}
	if node.Kind == yaml.MappingNode && len(node.Content) > 0 {
		// The mapping's own column may be that of its anchor.
		return node.Content[0].Column - 1, true
	}
	return node.Column - 1, true
}

// HasKey reports whether the mapping at a path has a key. Unlike [Report.Given], it also counts a key
// without a value.
func (r *Report) HasKey(at Path, key string) bool {
	node := r.collections[at]
	if node == nil {
		return false
	}
	scratch := reader{Report: newReport(0)}
	return slices.ContainsFunc(scratch.entries(node, at), func(e entry) bool { return e.key == key })
}

// WrittenKeys returns the keys of the mapping at a path as the user has given them, except for some.
// Each has the form "key: value", is one line, and can stand in braces. Aliases are expanded.
//
// The document must have no problems, or it could be endless.
func (r *Report) WrittenKeys(at Path, except ...string) ([]string, error) {
	node := r.collections[at]
	if node == nil {
		return nil, nil
	}

	var written []string
	for pair := range slices.Chunk(inFlowStyle(node).Content, 2) {
		if slices.Contains(except, strings.ToLower(strings.TrimSpace(pair[0].Value))) {
			continue
		}
		text, err := yaml.Marshal(&yaml.Node{Kind: yaml.MappingNode, Style: yaml.FlowStyle, Content: pair})
		if err != nil {
			return nil, err
		}
		inBraces := strings.TrimSpace(string(text))
		written = append(written, inBraces[1:len(inBraces)-1])
	}
	return written, nil
}

// inFlowStyle returns a copy of a node that fits on one line. It has no comments, anchors or aliases.
func inFlowStyle(node *yaml.Node) *yaml.Node {
	node = resolveAlias(node)
	flow := &yaml.Node{Kind: node.Kind, Style: yaml.FlowStyle}

	switch node.Kind {
	case yaml.MappingNode:
		r := reader{Report: newReport(0)}
		for _, e := range r.entries(node, "") {
			flow.Content = append(flow.Content, scalarNode(e.written), inFlowStyle(e.value))
		}
	case yaml.SequenceNode:
		for _, item := range node.Content {
			flow.Content = append(flow.Content, inFlowStyle(item))
		}
	default:
		flow.Tag = node.Tag
		flow.Value = node.Value
		flow.Style = 0
		if node.Style != 0 || strings.Contains(node.Value, "\n") {
			flow.Style = yaml.DoubleQuotedStyle
		}
	}
	return flow
}
