package schema

import (
	"reflect"

	"go.yaml.in/yaml/v3"
)

// list reads a slice or an array. A wrong item keeps its place, so that indices
// in the struct are those of the document.
func (r *reader) list(n *yaml.Node, at Path, t reflect.Type, tag reflect.StructTag) any {
	if n.Kind != yaml.SequenceNode {
		r.Addf(at, "expected a list, not %s; start each item with \"- \", or write [a, b]", describe(n))
		return nil
	}
	items := n.Content
	if has(tag, "flatten") {
		items = r.flatten(items)
	}
	if t.Kind() == reflect.Array && len(items) != t.Len() {
		r.Addf(at, "expected %d items, not %d", t.Len(), len(items))
		return nil
	}
	if most, ok := bound(tag, "max"); ok && float64(len(items)) > most {
		r.Addf(at, "has %d items; the most is %g", len(items), most)
		return nil
	}
	var itemTag reflect.StructTag
	if has(tag, "choice") {
		itemTag = tag
	}
	values := make([]any, 0, len(items))
	for i, item := range items {
		if r.tooLarge() {
			break
		}
		r.lines[at.Index(i)] = item.Line
		values = append(values, r.value(item, at.Index(i), t.Elem(), itemTag))
	}
	return values
}

// flatten joins the rows of a matrix.
func (r *reader) flatten(rows []*yaml.Node) (items []*yaml.Node) {
	for _, row := range rows {
		if row = r.visit(row); row == nil {
			break
		}
		if row.Kind == yaml.SequenceNode {
			r.visits += len(row.Content)
			items = append(items, row.Content...)
		} else {
			items = append(items, row)
		}
	}
	return items
}
