// Package cabi holds Go's copy of a C interface against the real headers. The C
// compiler asserts Go's numbers, so nothing needs to run on the other
// architecture: Go lays structs out alike on amd64 and arm64.
package cabi

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"os/exec"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/zerocam/zerocam/internal/testenv"
)

// ABI is what a binding believes about its headers.
type ABI struct {
	// Flags go to the compiler.
	Flags []string
	// Headers are included in this order.
	Headers []string
	// Constants maps C expressions to Go's values for them.
	Constants map[string]uint64
	// Structs maps C types to Go structs. Each named field has a c tag with its C
	// member. A tag such as "src*" on a nested struct is a prefix for the tags of
	// that struct's fields.
	Structs map[string]any
	// Functions must be declared, each under that very name and not by a macro.
	Functions []string
	// Macros maps C names to what the preprocessor must make of them.
	Macros map[string]string
}

// Check compiles the beliefs for each architecture.
func (a ABI) Check(t *testing.T) {
	t.Helper()
	var includes strings.Builder
	for _, header := range a.Headers {
		fmt.Fprintf(&includes, "#include <%s>\n", header)
	}
	assertions := a.assertions(t)
	for _, name := range []string{"x86_64-linux-gnu-gcc", "aarch64-linux-gnu-gcc"} {
		t.Run(name, func(t *testing.T) {
			compiler := testenv.Program(t, testenv.CC, name)
			compile := func(source string) ([]byte, error) {
				cmd := exec.CommandContext(t.Context(), compiler, slices.Concat(a.Flags, []string{"-fsyntax-only", "-x", "c", "-"})...)
				cmd.Stdin = strings.NewReader(source)
				return cmd.CombinedOutput()
			}
			if out, err := compile(includes.String()); err != nil {
				testenv.Missing(t, testenv.CC, fmt.Sprintf("the headers, which .ci/install fetches, do not compile:\n%s", out))
			}
			if out, err := compile(includes.String() + assertions); err != nil {
				t.Errorf("%v\n%s", err, out)
			}
		})
	}
}

// source is C code in the making.
type source struct{ strings.Builder }

func (s *source) assert(format string, args ...any) {
	condition := fmt.Sprintf(format, args...)
	fmt.Fprintf(&s.Builder, "_Static_assert(%s, %q);\n", condition, condition)
}

func (s *source) expands(name, want string) {
	s.assert("__builtin_strcmp(EXPANDED(%s), %q) == 0", name, want)
}

func (s *source) fields(t *testing.T, cType, prefix string, base uintptr, goType reflect.Type) {
	t.Helper()
	for field := range goType.Fields() {
		member, nested := strings.CutSuffix(field.Tag.Get("c"), "*")
		switch {
		case nested:
			s.fields(t, cType, prefix+member, base+field.Offset, field.Type)
		case member != "":
			s.assert("__builtin_offsetof(%s, %s) == %d", cType, prefix+member, base+field.Offset)
			s.assert("sizeof(((%s *)0)->%s) == %d", cType, prefix+member, field.Type.Size())
		case field.Name != "_":
			t.Errorf("%s.%s has no c tag", goType, field.Name)
		}
	}
}

func (a ABI) assertions(t *testing.T) string {
	t.Helper()
	var s source
	s.WriteString("#define QUOTED(x) #x\n#define EXPANDED(x) QUOTED(x)\n")
	for name, value := range a.Constants {
		s.assert("(%s) == %dull", name, value)
	}
	for cType, value := range a.Structs {
		goType := reflect.TypeOf(value)
		s.assert("sizeof(%s) == %d", cType, goType.Size())
		s.fields(t, cType, "", 0, goType)
	}
	for _, name := range a.Functions {
		s.assert("sizeof(&%s) != 0", name)
		s.expands(name, name)
	}
	for name, want := range a.Macros {
		s.expands(name, want)
	}
	return s.String()
}

// Complete keeps a new declaration from escaping the check: abi_test.go must
// name each constant and struct of a Go file, but for those whose names begin
// with one of the exempt prefixes.
func Complete(t *testing.T, file string, exempt ...string) {
	t.Helper()
	testenv.NeedSource(t)
	named := map[string]bool{}
	for node := range ast.Preorder(parse(t, "abi_test.go")) {
		if ident, ok := node.(*ast.Ident); ok {
			named[ident.Name] = true
		}
	}
	for _, ident := range declared(parse(t, file)) {
		isExempt := slices.ContainsFunc(exempt, func(prefix string) bool { return strings.HasPrefix(ident.Name, prefix) })
		if !named[ident.Name] && !isExempt {
			t.Errorf("%s declares %s; list it in abi_test.go", file, ident.Name)
		}
	}
}

func parse(t *testing.T, path string) *ast.File {
	t.Helper()
	file, err := parser.ParseFile(token.NewFileSet(), path, nil, 0)
	testenv.Must(t, err)
	return file
}

// declared returns the names of a file's constants and structs.
func declared(file *ast.File) (names []*ast.Ident) {
	for node := range ast.Preorder(file) {
		switch node := node.(type) {
		case *ast.TypeSpec:
			if _, ok := node.Type.(*ast.StructType); ok {
				names = append(names, node.Name)
			}
		case *ast.GenDecl:
			if node.Tok == token.CONST {
				for _, spec := range node.Specs {
					names = append(names, spec.(*ast.ValueSpec).Names...)
				}
			}
		}
	}
	return names
}
