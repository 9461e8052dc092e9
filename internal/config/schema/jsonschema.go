package schema

import (
	"encoding/json"
	"reflect"
)

// object is a JSON object.
type object = map[string]any

// JSON returns a JSON Schema of the struct t. It allows only the usual spellings of keys and
// values, whereas [Check] accepts others too.
func JSON(t reflect.Type, title string) ([]byte, error) {
	root := valueSchema(t, "")
	// Draft 7 is the latest draft that all editors support.
	root["$schema"] = "http://json-schema.org/draft-07/schema#"
	root["title"] = title
	return json.MarshalIndent(root, "", "  ")
}

func valueSchema(t reflect.Type, tag reflect.StructTag) object {
	switch t.Kind() {
	case reflect.Pointer:
		return valueSchema(t.Elem(), tag)
	case reflect.Struct:
		if hasTag(tag, "choice") {
			return choiceSchema(t)
		}
		return structSchema(t)
	case reflect.Map:
		return object{
			"type":                 "object",
			"additionalProperties": valueSchema(t.Elem(), tag),
		}
	case reflect.Slice, reflect.Array:
		return listSchema(t, tag)
	default:
		return scalarSchema(t, tag)
	}
}

func anyOf(schemas ...object) object {
	return object{"anyOf": schemas}
}

// orNull returns a schema that also allows null. It may change its argument.
func orNull(schema object) object {
	if typeName, ok := schema["type"].(string); ok {
		schema["type"] = []string{typeName, "null"}
		return schema
	}
	return anyOf(schema, object{"type": "null"})
}

func structSchema(t reflect.Type) object {
	properties := object{}
	var required []string
	var shorthand object
	for _, field := range fieldsOf(t) {
		key := field.key
		value := valueSchema(field.Type, field.Tag)
		switch {
		case hasTag(field.Tag, "like"):
			properties[key] = object{"$ref": "#/properties/" + field.Tag.Get("like") + "/items/properties/" + key}
		case hasTag(field.Tag, "shorthand"):
			shorthand = value
		case hasTag(field.Tag, "required"):
			required = append(required, key)
			properties[key] = value
		case mayBeBlank(field.Type):
			properties[key] = orNull(value)
		default:
			properties[key] = value
		}
	}

	schema := object{
		"type":                 "object",
		"properties":           properties,
		"additionalProperties": false,
	}
	if required != nil {
		schema["required"] = required
	}
	if shorthand != nil {
		return anyOf(schema, shorthand)
	}
	return schema
}

// choiceSchema allows a mapping with exactly one key. It also allows a bare name, if that choice
// has no required key.
func choiceSchema(t reflect.Type) object {
	properties := object{}
	var bareNames []string
	for field := range t.Fields() {
		key := field.Tag.Get("key")
		value := valueSchema(field.Type, "")
		if value["required"] == nil {
			bareNames = append(bareNames, key)
			value = orNull(value)
		}
		properties[key] = value
	}

	withSettings := object{
		"type":                 "object",
		"properties":           properties,
		"additionalProperties": false,
		"minProperties":        1,
		"maxProperties":        1,
	}
	return anyOf(withSettings, object{"enum": bareNames})
}

func listSchema(t reflect.Type, tag reflect.StructTag) object {
	item := valueSchema(t.Elem(), itemTag(tag))
	schema := object{"type": "array", "items": item}
	if t.Kind() == reflect.Array {
		schema["minItems"] = t.Len()
		schema["maxItems"] = t.Len()
	} else if maxItems, ok := numberTag(tag, "max"); ok {
		schema["maxItems"] = maxItems
	}

	if hasTag(tag, "single") {
		return anyOf(schema, item)
	}
	if hasTag(tag, "flatten") {
		row := object{"type": "array", "items": item}
		matrix := object{"type": "array", "items": row, "minItems": 1}
		return anyOf(schema, matrix)
	}
	return schema
}

func scalarSchema(t reflect.Type, tag reflect.StructTag) object {
	words := allowedWords(t, tag)

	var schema object
	switch {
	case t.Kind() == reflect.Bool:
		schema = object{"enum": []any{true, false, "yes", "no", "on", "off"}}
	case t.Kind() == reflect.Int:
		schema = numberSchema("integer", tag)
	case t.Kind() == reflect.Float64:
		schema = numberSchema("number", tag)
	case len(words) > 0:
		schema = object{"enum": words}
	default:
		// Any scalar is read as text, even if YAML takes it for a number or a boolean.
		schema = object{"type": []string{"string", "number", "boolean"}, "minLength": 1}
	}

	// Parsing fails if the field has no default.
	if value, err := parseScalar(scalarNode(tag.Get("default")), t, tag); err == nil {
		schema["default"] = value
	}
	return schema
}

func numberSchema(typeName string, tag reflect.StructTag) object {
	schema := object{"type": typeName}
	if minimum, ok := numberTag(tag, "min"); ok {
		schema["minimum"] = minimum
	}
	if above, ok := numberTag(tag, "above"); ok {
		schema["exclusiveMinimum"] = above
	}
	if maximum, ok := numberTag(tag, "max"); ok {
		schema["maximum"] = maximum
	}
	return schema
}
