package mqtt

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"unicode"
	"unicode/utf8"
)

// maxText is the most bytes in a topic, a client id, a user name or a password.
const maxText = math.MaxUint16

func statusTopic(prefix, host string) string { return prefix + "/" + escape(host) + "/status" }

func recordTopic(prefix, host, camera string) string {
	return prefix + "/" + escape(host) + "/records/" + escape(camera)
}

func eventTopic(prefix, host, camera string) string {
	return prefix + "/" + escape(host) + "/events/" + escape(camera)
}

// escape makes a name one level of a topic, in the way of a URL.
func escape(name string) string {
	var b strings.Builder
	for at := 0; at < len(name); {
		c, size := utf8.DecodeRuneInString(name[at:])
		character := name[at : at+size]
		if strings.ContainsRune("/+#%", c) || (c == '$' && at == 0) || forbidden(c) || !utf8.ValidString(character) {
			for i := range size {
				fmt.Fprintf(&b, "%%%02X", character[i])
			}
		} else {
			b.WriteString(character)
		}
		at += size
	}
	return b.String()
}

// forbidden reports whether a broker may hang up on text with that character.
func forbidden(c rune) bool {
	return unicode.IsControl(c) || unicode.Is(unicode.Noncharacter_Code_Point, c)
}

// CheckText refuses what MQTT cannot carry as a client id or a user name.
func CheckText(text string) error {
	switch {
	case len(text) > maxText:
		return fmt.Errorf("has %d bytes; shorten it to %d", len(text), maxText)
	case strings.ContainsFunc(text, forbidden) || !utf8.ValidString(text):
		return errors.New("has a control character or another that MQTT forbids; remove it")
	}
	return nil
}

// CheckPrefix refuses what cannot begin the topics.
func CheckPrefix(prefix string) error {
	switch {
	case prefix == "":
		return errors.New("names no topic; use one such as zerocam")
	case strings.ContainsAny(prefix, "+#"):
		return errors.New("has + or #, which only subscribers may use; remove it")
	case prefix[0] == '$':
		return errors.New("begins with $, which is for the broker's own topics; remove it")
	}
	return CheckText(prefix)
}

// CheckLength refuses names that make a camera's topic too long.
func CheckLength(prefix, host, camera string) error {
	if n := len(recordTopic(prefix, host, camera)); n > maxText {
		return fmt.Errorf("gives an MQTT topic of up to %d bytes, where %d are allowed; shorten the name, the host or the topic", n, maxText)
	}
	return nil
}
