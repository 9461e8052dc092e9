package mqtt

import (
	"net"
	"strings"
	"testing"
)

func TestANameThatNeedsMDNSIsExplained(t *testing.T) {
	for name, want := range map[string]string{
		"homeassistant.local":  "does not use mDNS",
		"homeassistant.local.": "does not use mDNS",
		"local.example":        "check the url and the network",
	} {
		err := explain(&net.OpError{Op: "dial", Err: &net.DNSError{Name: name, IsNotFound: true}})
		if !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %q, want %q", name, err, want)
		}
	}
}
