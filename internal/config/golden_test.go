package config

import (
	"fmt"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"go.yaml.in/yaml/v3"

	"github.com/zerocam/zerocam/internal/config/schema"
	"github.com/zerocam/zerocam/internal/testenv"
)

const (
	schemaFile   = "configs/zerocam.schema.json"
	storedConfig = "internal/testenv/contract/testdata/v1/config.yaml"
)

func keyLines(at string, t reflect.Type, tag reflect.StructTag) (lines []string) {
	rules := regexp.MustCompile(`key:"\w+"`).ReplaceAllString(string(tag), "")
	if vocabulary, ok := reflect.Zero(t).Interface().(schema.Vocabulary); ok && t.Kind() == reflect.String {
		rules += " " + strings.Join(vocabulary.Words(), " ")
	}
	if tag.Get("like") != "" {
		return []string{strings.Join(strings.Fields(at+" "+rules), " ")}
	}
	switch t.Kind() {
	case reflect.Pointer:
		return keyLines(at, t.Elem(), tag)
	case reflect.Slice, reflect.Array, reflect.Map:
		lines = keyLines(at+"[]", t.Elem(), "")
	case reflect.Struct:
		for field := range t.Fields() {
			if field.Anonymous {
				// The last line would be that of the embedded struct itself, which is no key.
				shared := keyLines(at, field.Type, "")
				lines = append(lines, shared[:len(shared)-1]...)
				continue
			}
			lines = append(lines, keyLines(at+"."+field.Tag.Get("key"), field.Type, field.Tag)...)
		}
	}
	return append(lines, strings.Join(strings.Fields(at+" "+t.Kind().String()+" "+rules), " "))
}

func TestGoldenKeys(t *testing.T) {
	testenv.Golden(t, "config", keyLines("config", reflect.TypeFor[settings](), ""))
}

func TestGoldenJSONSchema(t *testing.T) {
	text, err := schema.JSON(reflect.TypeFor[settings](), "zerocam configuration, version 1")
	testenv.Must(t, err)
	testenv.CompareWithFile(t, schemaFile, string(text)+"\n")
}

func validator(t *testing.T) func(text string) error {
	compiled, err := jsonschema.NewCompiler().Compile(filepath.Join(testenv.Root(), schemaFile))
	testenv.Must(t, err)
	return func(text string) error {
		var document any
		testenv.Must(t, yaml.Unmarshal([]byte(text), &document))
		return compiled.Validate(withTextKeys(document))
	}
}

// withTextKeys does what editors do to a key such as 7.
func withTextKeys(value any) any {
	switch v := reflect.ValueOf(value); v.Kind() {
	case reflect.Map:
		mapping := map[string]any{}
		for key, inner := range v.Seq2() {
			mapping[fmt.Sprint(key)] = withTextKeys(inner.Interface())
		}
		return mapping
	case reflect.Slice:
		for i, item := range value.([]any) {
			value.([]any)[i] = withTextKeys(item)
		}
	}
	return value
}

func TestJSONSchemaAcceptsAllOurConfigs(t *testing.T) {
	validate, block := validator(t), regexp.MustCompile("(?s)```yaml\n(.*?)```")
	for _, path := range projectFiles(t, "configs/*.yaml", "packaging/zerocam.yaml", storedConfig, "README.md", "docs/*.md", "docs/*/*.md", "docs/*/*/*.md") {
		texts := []string{readProjectFile(t, path)}
		if strings.HasSuffix(path, ".md") {
			blocks := block.FindAllStringSubmatch(texts[0], -1)
			texts = nil
			for _, match := range blocks {
				if regexp.MustCompile(`(?m)^(cameras|sinks|http):`).MatchString(match[1]) {
					texts = append(texts, match[1])
				}
			}
		}
		for _, text := range texts {
			if err := validate(text); err != nil {
				t.Errorf("%s: %v", path, err)
			}
		}
	}
}

func TestJSONSchemaRefusesWhatLoadRefuses(t *testing.T) {
	validate, good := validator(t), readProjectFile(t, storedConfig)
	for _, change := range [][2]string{
		{"version: 1", "version: 2"}, {"version: 1", "version: 0"}, {"backend: auto", "backend: metal"}, {"host:", "hots:"},
		{"cuda_graphs: true", "cuda_graphs: maybe"}, {"    source: demo\n", ""}, {"width: 640\n", "width: 6.5\n"},
		{"fps: 30", "fps: 0"}, {"YUYV", "H264"}, {"- motion: {}", "- sharpen"}, {"- motion: {}", "- objects"},
		{"- motion: {}", "- {motion: {}, remap: {}}"}, {"decimate: 1", "decimate: 9"}, {"[tag36h11]", "tag36h11"},
		{"from: [320, 0]", "from: [320]"}, {"dir: out, ", ""}, {"host: gate-1", "host:"},
	} {
		text := strings.Replace(good, change[0], change[1], 1)
		if _, err := loadText(t, filepath.Join(t.TempDir(), "c.yaml"), text); err == nil || validate(text) == nil {
			t.Errorf("with %q for %q, Load says %v and the schema %v", change[1], change[0], err, validate(text))
		}
	}
}

func TestVersions(t *testing.T) {
	stored, path := readProjectFile(t, storedConfig), filepath.Join(t.TempDir(), "c.yaml")
	for _, text := range []string{stored, strings.Replace(stored, "version: 1\n", "", 1)} {
		_, err := loadText(t, path, text)
		testenv.Must(t, err)
	}
	_, err := loadText(t, path, "lidars: [a]\nversion: 2\n")
	want := path + ":2: version: this config is of version 2, and this zerocam reads version 1; use a newer zerocam"
	if err == nil || err.Error() != want {
		t.Errorf("got %v", err)
	}
}
