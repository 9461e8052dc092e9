package gpu

import (
	"bytes"
	"flag"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
)

const (
	childVariable = "ZEROCAM_TEST_CHILD"
	// emulatorVariable names the program that runs this test binary, if it is for
	// another architecture. CXX must then name a compiler for that one.
	emulatorVariable = "ZEROCAM_TEST_EMULATOR"
)

// inChild runs the calling test again in a new process and returns false. In
// that process it returns true.
func inChild(t *testing.T, env ...string) bool {
	t.Helper()
	if os.Getenv(childVariable) != "" {
		return true
	}
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	args := []string{"-test.v", "-test.run=^" + strings.ReplaceAll(regexp.QuoteMeta(t.Name()), "/", "$/^") + "$"}
	for _, name := range []string{"test.short", "test.gocoverdir"} {
		args = append(args, "-"+name+"="+flag.Lookup(name).Value.String())
	}
	if emulator := os.Getenv(emulatorVariable); emulator != "" {
		self, args = emulator, append([]string{self}, args...)
	}
	cmd := exec.CommandContext(t.Context(), self, args...)
	// The race detector would have each of these processes sleep a second as it ends.
	cmd.Env = append(append(os.Environ(), childVariable+"=1", "GORACE=atexit_sleep_ms=0 "+os.Getenv("GORACE")), env...)
	out, err := cmd.CombinedOutput()
	switch {
	case err == nil && bytes.Contains(out, []byte("--- SKIP: "+t.Name()+" ")):
		t.Skipf("%s", out)
	case err != nil || !bytes.Contains(out, []byte("--- PASS: "+t.Name()+" ")):
		t.Errorf("%v\n%s", err, out)
	}
	return false
}
