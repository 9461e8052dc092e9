package manual

import (
	"io/fs"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/yuin/goldmark/ast"
	table "github.com/yuin/goldmark/extension/ast"

	"github.com/zerocam/zerocam/internal/testenv"
)

// A row's first cell quotes a message if it is code and nothing else.
func TestTroubleshootingQuotesRealMessages(t *testing.T) {
	manual, code := pages(t), productCode(t)
	p := manual[slices.IndexFunc(manual, func(p page) bool { return p.path == "docs/troubleshooting.md" })]
	quotes := 0
	for _, row := range all[*table.TableRow](p.root) {
		if cell := row.FirstChild(); cell.ChildCount() == 1 && cell.FirstChild().Kind() == ast.KindCodeSpan {
			quotes++
			if !strings.Contains(code, p.text(cell)) {
				t.Errorf("%s: zerocam never says %q", p.place(row), p.text(cell))
			}
		}
	}
	if quotes == 0 {
		t.Error("found no message")
	}
}

func productCode(t *testing.T) string {
	t.Helper()
	var code strings.Builder
	project := os.DirFS(testenv.Root())
	testenv.Must(t, fs.WalkDir(project, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && (name == "build" || name == ".git"):
			return fs.SkipDir
		case strings.HasSuffix(name, ".go") && !strings.HasSuffix(name, "_test.go"):
			source, err := fs.ReadFile(project, name)
			code.Write(source)
			return err
		}
		return nil
	}))
	return code.String()
}
