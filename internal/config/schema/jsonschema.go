package schema

import (
	"encoding/json"
	"reflect"
	"strings"

	"go.yaml.in/yaml/v3"
)

type object = map[string]any

// JSON returns a JSON Schema of the struct t. It has only the usual spellings of
// keys and values, where [Decode] takes others too.
func JSON(t reflect.Type, title string) ([]byte, error) {
	root := valueSchema(t, "")
	// Draft 7 is the latest that all editors know.
	root["$schema"], root["title"] = "http://json-schema.org/draft-07/schema#", title
	return json.MarshalIndent(root, "", "  ")
}

func anyOf(schemas ...object) object { return object{"anyOf": schemas} }

func valueSchema(t reflect.Type, tag reflect.StructTag) object {
	switch t.Kind() {
	case reflect.Pointer:
		return valueSchema(t.Elem(), tag)
	case reflect.Struct:
		if has(tag, "choice") {
			return choiceSchema(t)
		}
		return mappingSchema(t)
	case reflect.Map:
		return object{"type": "object", "additionalProperties": valueSchema(t.Elem(), tag)}
	case reflect.Slice, reflect.Array:
		return listSchema(t, tag)
	default:
		return scalarSchema(t, tag)
	}
}

func orNull(s object) object {
	if kind, ok := s["type"].(string); ok {
		s["type"] = []string{kind, "null"}
		return s
	}
	return anyOf(s, object{"type": "null"})
}

func mappingSchema(t reflect.Type) object {
	properties := object{}
	s := object{"type": "object", "properties": properties, "additionalProperties": false}
	whole := s
	var required []string
	for field := range t.Fields() {
		key, value := field.Tag.Get("key"), valueSchema(field.Type, field.Tag)
		switch {
		case has(field.Tag, "shorthand"):
			whole = anyOf(s, value)
			continue
		case has(field.Tag, "required"):
			required = append(required, key)
			s["required"] = required
		case mayBeBlank(field.Type):
			value = orNull(value)
		}
		properties[key] = value
	}
	return whole
}

// choiceSchema lets a name stand alone if none of its keys is required.
func choiceSchema(t reflect.Type) object {
	properties := object{}
	var bare []string
	for field := range t.Fields() {
		key, value := field.Tag.Get("key"), valueSchema(field.Type, "")
		if value["required"] == nil {
			bare, value = append(bare, key), orNull(value)
		}
		properties[key] = value
	}
	return anyOf(
		object{"type": "object", "properties": properties, "additionalProperties": false, "minProperties": 1, "maxProperties": 1},
		object{"enum": bare})
}

func listSchema(t reflect.Type, tag reflect.StructTag) object {
	var itemTag reflect.StructTag
	if has(tag, "choice") {
		itemTag = `choice:""`
	}
	item := valueSchema(t.Elem(), itemTag)
	s := object{"type": "array", "items": item}
	if t.Kind() == reflect.Array {
		s["minItems"], s["maxItems"] = t.Len(), t.Len()
	} else if most, ok := bound(tag, "max"); ok {
		s["maxItems"] = most
	}
	if has(tag, "flatten") {
		return anyOf(s, object{"type": "array", "minItems": 1, "items": object{"type": "array", "items": item}})
	}
	return s
}

func scalarSchema(t reflect.Type, tag reflect.StructTag) (s object) {
	words := strings.Fields(tag.Get("oneof"))
	if vocabulary, ok := reflect.Zero(t).Interface().(Vocabulary); ok {
		words = vocabulary.Words()
	}
	switch {
	case t.Kind() == reflect.Bool:
		s = object{"enum": []any{true, false, "yes", "no", "on", "off"}}
	case t.Kind() == reflect.Int:
		s = numberSchema("integer", tag)
	case t.Kind() == reflect.Float64:
		s = numberSchema("number", tag)
	case len(words) > 0:
		s = object{"enum": words}
	default:
		s = object{"type": []string{"string", "number", "boolean"}, "minLength": 1} // text, whatever YAML takes it for
	}
	if value, err := parseScalar(&yaml.Node{Kind: yaml.ScalarNode, Value: tag.Get("default")}, t, tag); err == nil {
		s["default"] = value
	}
	return s
}

func numberSchema(kind string, tag reflect.StructTag) object {
	s := object{"type": kind}
	for name, keyword := range map[string]string{"min": "minimum", "above": "exclusiveMinimum", "max": "maximum"} {
		if x, ok := bound(tag, name); ok {
			s[keyword] = x
		}
	}
	return s
}
