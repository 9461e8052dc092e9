package testenv

import (
	"os"
	"strings"
	"testing"
)

func TestTheOpenCVServerRunsEachScriptApart(t *testing.T) {
	stop, err := StartOpenCVServer()
	Must(t, err)
	defer func() { Must(t, stop()) }()

	const echo = `
import cv2, sys
print(sys.argv[1:], hasattr(cv2, "mark"), sys.stdin.buffer.read())
cv2.mark = True`
	for range 2 {
		got := RunOpenCV(t, []byte("two\nlines"), "-c", echo, "a b")
		if want := `['a b'] False b'two\nlines'` + "\n"; string(got) != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}

	failures := map[string]string{
		"print('a part'); 1 / 0":           "ZeroDivisionError",
		"import sys; sys.exit('no board')": "no board",
		"import os; os._exit(1)":           "crashed",
	}
	for script, want := range failures {
		_, err := askOpenCVServer(t, os.Getenv(openCVServerVariable), nil, []string{"-c", script})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want a mention of %q", script, err, want)
		}
	}
}
