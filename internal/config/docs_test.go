package config

import (
	"cmp"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/spf13/pflag"

	"github.com/zerocam/zerocam/internal/config/schema"
	"github.com/zerocam/zerocam/internal/testenv"
)

func readProjectFile(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(testenv.Root(), path))
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func projectFiles(t *testing.T, patterns ...string) (paths []string) {
	t.Helper()
	for _, pattern := range patterns {
		found, err := filepath.Glob(filepath.Join(testenv.Root(), pattern))
		if err != nil {
			t.Fatal(err)
		}
		for _, path := range found {
			paths = append(paths, strings.TrimPrefix(path, testenv.Root()))
		}
	}
	if len(paths) == 0 {
		t.Fatalf("nothing matches %v", patterns)
	}
	return paths
}

var manualPages = []string{"README.md", "docs/*.md", "docs/*/*.md", "docs/*/*/*.md"}

func TestEveryKeyIsDocumented(t *testing.T) {
	manual := ""
	for _, path := range projectFiles(t, manualPages...) {
		manual += "\n" + readProjectFile(t, path)
	}
	checkSection(t, manual, "Top level", reflect.TypeFor[settings]())
}

// checkSection holds the table under a heading against a struct, and goes on to
// the structs within it.
func checkSection(t *testing.T, manual, heading string, keys reflect.Type) {
	t.Helper()
	// A sink has a page of its own, whose keys are under a second heading.
	_, section, ownPage := strings.Cut(manual, "\n# "+heading+"\n")
	if ownPage {
		_, section, _ = strings.Cut(section, "\n## Keys\n")
	} else {
		_, section, _ = strings.Cut(manual, "\n### "+heading+"\n")
	}
	section, _, _ = strings.Cut(section, "\n#")
	rows := strings.Count(section, "\n| `")
	for field := range keys.Fields() {
		// Keys that several stages share have one table.
		if shared := field.Tag.Get("section"); shared != "" {
			checkSection(t, manual, shared, field.Type)
			continue
		}
		if _, shorthand := field.Tag.Lookup("shorthand"); shorthand || !field.IsExported() {
			continue
		}
		rows--
		key := field.Tag.Get("key")
		_, row, _ := strings.Cut(section, "\n| `"+key+"` |")
		if cells := strings.Split(row, "|"); len(cells) < 3 {
			t.Errorf("%s has no row for %s", heading, key)
		} else {
			checkRow(t, field, cells[0], cells[1])
		}
		inner := field.Type
		for inner.Kind() == reflect.Pointer || inner.Kind() == reflect.Slice {
			inner = inner.Elem()
		}
		if field.Tag.Get("choice") != "" {
			for kind := range inner.Fields() {
				checkSection(t, manual, kind.Tag.Get("key"), kind.Type.Elem())
			}
		} else if inner.Kind() == reflect.Struct {
			checkSection(t, manual, innerHeading(manual, heading, key), inner)
		}
	}
	if rows > 0 {
		t.Errorf("%s has %d rows for keys that do not exist", heading, rows)
	}
}

// innerHeading returns the heading of a key's own table. Where two keys have one name, the heading of one
// begins with that of its outer table, as in "stitch camera".
func innerHeading(manual, outer, key string) string {
	heading := strings.TrimSuffix(key, "s")
	if qualified := outer + " " + heading; strings.Contains(manual, "\n### "+qualified+"\n") {
		return qualified
	}
	return heading
}

func checkRow(t *testing.T, field reflect.StructField, defaultCell, valuesCell string) {
	t.Helper()
	wantDefault := field.Tag.Get("default")
	if _, required := field.Tag.Lookup("required"); required {
		wantDefault = "required"
	}
	if got := strings.Trim(defaultCell, " `"); got != cmp.Or(wantDefault, got) {
		t.Errorf("%s: the default is documented as %s", field.Tag, got)
	}
	values := strings.Fields(field.Tag.Get("oneof"))
	if vocabulary, ok := reflect.Zero(field.Type).Interface().(schema.Vocabulary); ok {
		values = vocabulary.Words()
	}
	// A long list has a page of its own.
	if link := regexp.MustCompile(`\]\((\w+\.md)\)`).FindStringSubmatch(valuesCell); link != nil {
		valuesCell += readProjectFile(t, "docs/reference/"+link[1])
	}
	for _, value := range append(values, field.Tag.Get("min"), field.Tag.Get("above"), field.Tag.Get("max")) {
		if !regexp.MustCompile(`\b` + regexp.QuoteMeta(value) + `\b`).MatchString(valuesCell) {
			t.Errorf("%s: %q is not among the documented values", field.Tag, value)
		}
	}
}

func TestEveryFlagIsDocumented(t *testing.T) {
	manual := readProjectFile(t, "docs/reference/configuration.md")
	set := pflag.NewFlagSet("run", pflag.ContinueOnError)
	AddFlags(set)
	set.VisitAll(func(f *pflag.Flag) {
		if !strings.Contains(manual, "`--"+f.Name) {
			t.Errorf("--%s is not documented", f.Name)
		}
	})
}

func TestDemoConfigIsTheBuiltInDefault(t *testing.T) {
	builtInRoot, err := givenFlags{}.sourceDocument()
	if err != nil {
		t.Fatal(err)
	}
	builtIn, err := newChecker(builtInRoot, nil)
	if err != nil {
		t.Fatal(err)
	}
	fileRoot, _ := schema.Parse(readProjectFile(t, "configs/demo.yaml"))
	file, err := newChecker(fileRoot, nil)
	if err != nil {
		t.Fatal(err)
	}
	if diff := gocmp.Diff(builtIn.settings, file.settings, cmpopts.EquateApprox(1e-12, 0)); diff != "" {
		t.Error(diff)
	}
}
