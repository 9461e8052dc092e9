// Package schema checks a YAML document against a Go struct, and then fills
// that struct. It goes on after a mistake, so that the user learns of all of
// them at once, each with its line.
//
// The struct is the only list of keys, but for those of a map field, which are
// free. Its fields take these tags:
//
//	key:"name"      the key, in lower case
//	required:""     the key must be there
//	default:"text"  the value of an absent key
//	oneof:"a b c"   the words allowed
//	min, max        the bounds of a number; on a list, max bounds its length
//	above           a lower bound that is itself excluded
//	flatten:""      a list of numbers, which may also be written in rows
//	choice:"noun"   a list whose items each set one pointer field of their struct
//	url:""          the text may be a URL with a login or a query, which others refuse
//	shorthand:""    not a key: it takes text given in place of the whole struct
package schema

import (
	"fmt"
	"reflect"
	"strings"

	"github.com/go-viper/mapstructure/v2"
	"github.com/spf13/viper"
	"go.yaml.in/yaml/v3"
)

// These bound the work on one document: its values, and the bytes of their text.
// Aliases let a small file stand for a vast one.
const maxVisits, maxText = 200_000, 8 << 20

// Decode fills the struct that target points to with the valid part of root. A
// field whose value is wrong stays zero. The user's mistakes are in the report;
// an error means that the struct does not suit this package.
func Decode(root *yaml.Node, target any) (*Report, error) {
	r := reader{Report: newReport()}
	r.lines[""] = max(root.Line, 1)
	tree, _ := r.value(root, "", reflect.TypeOf(target).Elem(), "").(map[string]any)
	if r.tooLarge() {
		report := newReport()
		report.add("", r.lines[""], fmt.Sprintf(
			"with its aliases expanded, the file has over %d values or %d bytes; use fewer", maxVisits, maxText))
		for _, key := range keysOf(reflect.TypeOf(target).Elem()) {
			report.spoil(Path(key))
		}
		return report, nil
	}
	v := viper.New()
	if err := v.MergeConfigMap(tree); err != nil {
		return nil, err
	}
	err := v.Unmarshal(target, func(c *mapstructure.DecoderConfig) { c.TagName = "key" })
	return r.Report, err
}

// reader turns nodes into plain maps, slices and scalars of the right types.
type reader struct {
	*Report
	visits, text int
}

func (r *reader) tooLarge() bool { return r.visits > maxVisits || r.text > maxText }

// visit follows an alias. It returns nil once the document has proved too large.
func (r *reader) visit(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		n = n.Alias
	}
	if r.visits, r.text = r.visits+1, r.text+len(n.Value); r.tooLarge() {
		return nil
	}
	return n
}

// value reads n as a t. It returns nil after reporting a mistake.
func (r *reader) value(n *yaml.Node, at Path, t reflect.Type, tag reflect.StructTag) any {
	if n = r.visit(n); n == nil {
		return nil
	}
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	switch t.Kind() {
	case reflect.Struct:
		if noun := tag.Get("choice"); noun != "" {
			return r.choice(n, at, t, noun)
		}
		return r.mapping(n, at, t)
	case reflect.Map:
		return r.dictionary(n, at, t, tag)
	case reflect.Slice, reflect.Array:
		return r.list(n, at, t, tag)
	default:
		return r.scalar(n, at, t, tag)
	}
}

func has(tag reflect.StructTag, name string) bool {
	_, ok := tag.Lookup(name)
	return ok
}

func isNull(n *yaml.Node) bool {
	if n.Kind == yaml.AliasNode {
		n = n.Alias
	}
	return n.Kind == yaml.ScalarNode && n.Tag == "!!null"
}

// describe names a node for a message that says what was expected instead.
func describe(n *yaml.Node) string {
	switch {
	case n.Kind == yaml.MappingNode:
		return "a mapping"
	case n.Kind == yaml.SequenceNode:
		return "a list"
	case isNull(n):
		return "nothing"
	case strings.Contains(n.Value, "://"):
		return "a URL" // which can hold a password
	default:
		return fmt.Sprintf("%.60q", n.Value)
	}
}
