package ffmpeg

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
)

const (
	// maxLogLine is the number of bytes that are kept of each line.
	maxLogLine = 1024
	// maxErrors is the number of error messages that are kept.
	maxErrors = 4
)

var (
	// linePattern captures a line's level and its message. It skips prefixes such as "[h264 @
	// 0x55d0]", which name the component that logs.
	linePattern = regexp.MustCompile(`^(?:\[[^\]]*\] )*?\[(info|warning|error|fatal|panic)\] (.*)`)

	// lossPattern matches the messages that mean that frames are missing or damaged. ffmpeg exits
	// with status 0 even then. Other messages do not count, because intact files often cause them
	// too.
	lossPattern = regexp.MustCompile(`(?i)corrupt decoded frame|partial file|` +
		`ended prematurely|error while decoding|decoding error|error submitting packet|error during demuxing|` +
		`error applying bitstream filters|error submitting a packet for bitstream filtering`)

	// badPacketPattern matches the messages about a packet that is incomplete or out of sequence.
	badPacketPattern = regexp.MustCompile(`(?i)packet corrupt|corrupt input packet`)
)

// Log is an io.Writer for ffmpeg's standard error. It keeps the first error, the last ones and the
// first report of lost frames, in bounded memory.
//
// The zero value is ready to use. A Log has no lock, so read it only after Cmd.Wait has returned.
type Log struct {
	// OnLine is called with every line, unless it is nil.
	OnLine func(line string)
	// Loss is the first message that reports lost frames.
	Loss string
	// BadPacket is the first message that reports a packet as incomplete or out of sequence.
	BadPacket string

	partial   []byte   // the line whose end has not arrived yet
	inWarning bool     // the latest line was part of a warning
	errors    []string // distinct error messages, the oldest first
}

// Write takes any part of the log. It never fails.
func (l *Log) Write(p []byte) (int, error) {
	for piece := range bytes.Lines(p) {
		room := maxLogLine - len(l.partial)
		kept := piece[:min(len(piece), room)]
		l.partial = append(l.partial, kept...)

		if piece[len(piece)-1] == '\n' {
			l.handleLine(strings.TrimSpace(string(l.partial)))
			l.partial = l.partial[:0]
		}
	}
	return len(p), nil
}

func (l *Log) handleLine(line string) {
	if l.OnLine != nil {
		l.OnLine(line)
	}

	level, message := splitLine(line)
	if level == "" && l.inWarning {
		// Only the first line of a message has a level.
		level = "warning"
	}
	l.inWarning = level == "warning"
	if level == "info" || message == "" {
		return
	}
	if l.Loss == "" && lossPattern.MatchString(message) {
		l.Loss = message
	}
	if l.BadPacket == "" && badPacketPattern.MatchString(message) {
		l.BadPacket = message
	}
	if level != "warning" {
		l.addError(message)
	}
}

// splitLine returns an empty level for a line that does not come from ffmpeg itself, but from the
// dynamic loader or a wrapper script.
func splitLine(line string) (level, message string) {
	match := linePattern.FindStringSubmatch(line)
	if match == nil {
		return "", line
	}
	return match[1], match[2]
}

func (l *Log) addError(message string) {
	if slices.Contains(l.errors, message) {
		return
	}
	if len(l.errors) == maxErrors {
		// The first error stays, because it is usually the cause of the others.
		l.errors = slices.Delete(l.errors, 1, 2)
	}
	l.errors = append(l.errors, message)
}

// HasErrors reports whether ffmpeg has logged an error. It can do so and still exit with status 0.
func (l *Log) HasErrors() bool {
	return len(l.errors) > 0
}

// Explain returns the errors that ffmpeg logged. If there are none, it returns the text of err,
// which is the error that running ffmpeg gave.
func (l *Log) Explain(err error) string {
	if len(l.errors) == 0 {
		return err.Error()
	}
	return strings.Join(l.errors, "; ")
}
