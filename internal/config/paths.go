package config

import (
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/zerocam/zerocam/internal/config/schema"
)

// resolve makes a path of the config usable from the working directory. It does
// not clean the path: "./demo" must not become "demo", and after a symbolic
// link only the kernel knows where ".." leads. It returns "" after a mistake.
func (c *checker) resolve(at schema.Path, path string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		home, err := os.UserHomeDir()
		if err != nil {
			c.Addf(at, "begins with ~/, but %v; write the full path", err)
			return ""
		}
		return home + "/" + rest
	}
	if path == "" || filepath.IsAbs(path) {
		return path
	}
	return c.dir + path
}

// input resolves the path of a file that the run reads, and protects it from
// the sinks. It returns "" if there is none, or if it cannot be read.
func (c *checker) input(at schema.Path, path string) string {
	if path = c.resolve(at, path); path == "" {
		return ""
	}
	in := claim{path: path, owner: string(at)}
	c.inputs = append(c.inputs, in)
	for _, out := range c.outputs {
		if out.harms(in) {
			c.Addf(at, "would be overwritten by %s; choose another path for that", out.owner)
			return ""
		}
	}
	if !c.checkReadable(at, path) {
		return ""
	}
	return path
}

func (c *checker) checkReadable(at schema.Path, path string) bool {
	err := unix.Access(path, unix.R_OK)
	if err != nil {
		c.Addf(at, "cannot read %s: %v; check the path and its permissions", path, err)
	}
	return err == nil
}

// canonical returns the absolute path without symbolic links, as far as it exists.
func canonical(path string) string {
	if wd, err := os.Getwd(); err == nil && !filepath.IsAbs(path) {
		path = wd + "/" + path
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	dir, name := filepath.Split(strings.TrimRight(path, "/"))
	if dir == "" {
		return path
	}
	return filepath.Join(canonical(dir), name)
}
