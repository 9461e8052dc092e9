package kernels_test

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"testing"

	"github.com/zerocam/zerocam/internal/testenv"
)

// A test asks the same questions for each backend. So the answers are kept in a folder that lasts
// for one run of the tests. Child processes find it by this variable.
const answersVariable = "ZEROCAM_TEST_ANSWERS"

func TestMain(m *testing.M) {
	if os.Getenv(answersVariable) != "" {
		m.Run()
		return
	}

	dir, err := os.MkdirTemp("", "zerocam-answers")
	if err != nil {
		log.Fatal(err)
	}
	if err := os.Setenv(answersVariable, dir); err != nil {
		log.Fatal(err)
	}
	stopOpenCV, err := testenv.StartOpenCVServer()
	if err != nil {
		log.Fatal(err)
	}
	m.Run()
	if err := errors.Join(stopOpenCV(), os.RemoveAll(dir)); err != nil {
		log.Fatal(err)
	}
}

// question is a command of one of the scripts in testdata; see answers.py.
type question struct {
	Command string
	Args    []string
	Input   []byte
	// Path is the file that the answer goes to.
	Path string
}

func newQuestion(input []byte, command string, args ...any) question {
	q := question{Command: command, Input: input, Args: []string{}}
	for _, arg := range args {
		q.Args = append(q.Args, fmt.Sprint(arg))
	}
	return q
}

// ask returns a script's answer to each question. It runs the script at most once.
func ask(t *testing.T, script string, questions ...question) [][]byte {
	t.Helper()
	var unanswered []question
	for i := range questions {
		q := &questions[i]
		digest := sha256.Sum256(fmt.Appendf(nil, "%s %s %q %s", script, q.Command, q.Args, q.Input))
		q.Path = filepath.Join(os.Getenv(answersVariable), fmt.Sprintf("%x", digest))
		if _, err := os.Stat(q.Path); err != nil {
			unanswered = append(unanswered, *q)
		}
	}

	if len(unanswered) > 0 {
		input, err := json.Marshal(unanswered)
		testenv.Must(t, err)
		testenv.RunOpenCV(t, input, filepath.Join("testdata", script))
	}

	var answers [][]byte
	for _, q := range questions {
		answer, err := os.ReadFile(q.Path)
		testenv.Must(t, err)
		answers = append(answers, answer)
	}
	return answers
}

// openCV returns the answer of opencv.py to a single question.
func openCV(t *testing.T, input []byte, command string, args ...any) []byte {
	t.Helper()
	return ask(t, "opencv.py", newQuestion(input, command, args...))[0]
}

// jsonQuestions returns a question for each case.
func jsonQuestions[Case any](t *testing.T, command string, cases []Case) []question {
	t.Helper()
	var questions []question
	for _, c := range cases {
		input, err := json.Marshal(c)
		testenv.Must(t, err)
		questions = append(questions, newQuestion(input, command))
	}
	return questions
}

// askNumPy returns an answer of objects.py for each case.
func askNumPy[Answer, Case any](t *testing.T, command string, cases []Case) []Answer {
	t.Helper()
	answers := make([]Answer, len(cases))
	for i, answer := range ask(t, "objects.py", jsonQuestions(t, command, cases)...) {
		testenv.Must(t, json.Unmarshal(answer, &answers[i]))
	}
	return answers
}
