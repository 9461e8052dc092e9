// Package schema checks a YAML document against a Go struct. It continues after a mistake, so that
// the user learns of all mistakes at once, each with its line.
//
// Call [Parse] to read the YAML, and then [Check]. The struct is the only list of keys. The keys of
// a map field are an exception, as the user chooses them. The struct's fields take these tags:
//
//	key:"name"      The key, in lower case.
//	required:""     The key must be present.
//	default:"text"  The value of an absent key.
//	oneof:"a b c"   The words that are allowed.
//	min, max        The bounds of a number. On a list, max bounds the length.
//	above           A lower bound that is itself not allowed.
//	like:"cameras"  The items of that top-level list have the same key, so the JSON Schema refers to theirs.
//	flatten:""      A list of numbers that may also be written as rows of a matrix.
//	single:""       A list whose only item may be written without brackets.
//	choice:"noun"   A list in which each item sets exactly one pointer field of its struct.
//	url:""          The text may be a URL with a login or a query. Other fields refuse those.
//	shorthand:""    The field is not a key. It takes a scalar that is given instead of the struct.
//
// A choice list can also take keys whose struct is known only later. See [Extra].
package schema

import (
	"fmt"
	"reflect"
	"strings"

	"go.yaml.in/yaml/v3"
)

// These limit the work on one document. With aliases, a small file can expand to a huge one.
const (
	maxNodes     = 200_000
	maxTextBytes = 8 << 20
)

const tooLargeMessage = "with its aliases expanded, the file has over %d values or %d bytes; use fewer"

// Check checks a document against the struct type t. The report holds the user's mistakes.
//
// The values are the valid part of the document, with defaults filled in, as nested maps, slices
// and scalars. An invalid value is nil. They are ready for a mapstructure decoder whose tag name is
// "key".
func Check(root *yaml.Node, t reflect.Type, extraChoices ...ExtraChoice) (values map[string]any, report *Report) {
	rootLine := max(root.Line, 1)
	r := reader{Report: newReport(rootLine), extraChoices: extraChoices}
	values, _ = r.readValue(root, "", t, "").(map[string]any)
	if r.tooLarge() {
		return nil, tooLargeReport(rootLine, t)
	}
	return values, r.Report
}

// Defaults returns the values that [Check] gives for an empty document.
func Defaults(t reflect.Type) map[string]any {
	values, _ := Check(emptyMapping(), t)
	return values
}

// tooLargeReport has only one problem. It marks all keys as invalid, so that the caller's rules do
// not go on to report them as missing.
func tooLargeReport(rootLine int, t reflect.Type) *Report {
	report := newReport(rootLine)
	report.Addf("", tooLargeMessage, maxNodes, maxTextBytes)
	for _, key := range Keys(t) {
		report.MarkInvalid(Path(key))
	}
	return report
}

// reader turns YAML nodes into maps, slices and scalars. Each of its read methods returns nil after
// it has reported a mistake.
type reader struct {
	*Report
	extraChoices []ExtraChoice
	// extra is set while the settings of such an item are read.
	extra *Extra
	// nodes and textBytes count what has been visited, with aliases expanded.
	nodes     int
	textBytes int
}

func (r *reader) tooLarge() bool {
	return r.nodes > maxNodes || r.textBytes > maxTextBytes
}

// visit resolves an alias and counts the node. It returns nil once the document is too large.
func (r *reader) visit(node *yaml.Node) *yaml.Node {
	node = resolveAlias(node)
	r.nodes++
	r.textBytes += len(node.Value)
	if r.tooLarge() {
		return nil
	}
	return node
}

// readValue reads a node as a value of the type t. tag is that of the field which has the type.
func (r *reader) readValue(node *yaml.Node, at Path, t reflect.Type, tag reflect.StructTag) any {
	node = r.visit(node)
	if node == nil {
		return nil
	}
	if node.Kind != yaml.ScalarNode {
		r.collections[at] = node
	}
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if parsesText(t) {
		return r.readScalar(node, at, t, tag)
	}

	switch t.Kind() {
	case reflect.Struct:
		if noun := tag.Get("choice"); noun != "" {
			return r.readChoice(node, at, t, noun)
		}
		return r.readStruct(node, at, t)
	case reflect.Interface:
		return r.readAny(node, at, t)
	case reflect.Map:
		return r.readMap(node, at, t, tag)
	case reflect.Slice, reflect.Array:
		return r.readList(node, at, t, tag)
	default:
		return r.readScalar(node, at, t, tag)
	}
}

func hasTag(tag reflect.StructTag, name string) bool {
	_, ok := tag.Lookup(name)
	return ok
}

func resolveAlias(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

func isNull(node *yaml.Node) bool {
	node = resolveAlias(node)
	return node.Kind == yaml.ScalarNode && node.Tag == "!!null"
}

func scalarNode(text string) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Value: text}
}

func emptyMapping() *yaml.Node {
	return &yaml.Node{Kind: yaml.MappingNode}
}

// describe says what a node holds, for a message of the form "expected X, not Y".
func describe(node *yaml.Node) string {
	switch {
	case node.Kind == yaml.MappingNode:
		return "a mapping"
	case node.Kind == yaml.SequenceNode:
		return "a list"
	case isNull(node):
		return "nothing"
	case strings.Contains(node.Value, "://"):
		// A URL is not quoted, because it can hold a password.
		return "a URL"
	default:
		return fmt.Sprintf("%.60q", node.Value)
	}
}
