package daemon

import (
	"errors"
	"net"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"go.uber.org/zap"

	"github.com/zerocam/zerocam/internal/testenv"
)

func TestALongReasonNotToStartFitsSystemd(t *testing.T) {
	const notifyBufferMax = 4096
	socket, err := net.ListenUnixgram("unixgram", &net.UnixAddr{Net: "unixgram"})
	testenv.Must(t, err)
	defer func() { testenv.Must(t, socket.Close()) }()
	t.Setenv("NOTIFY_SOCKET", socket.LocalAddr().String())

	(&service{log: zap.NewNop()}).cannotStart(errors.New("camera " + strings.Repeat("📷", 2000)))
	testenv.Must(t, socket.SetReadDeadline(time.Now().Add(time.Minute)))
	message := make([]byte, 4*notifyBufferMax)
	n, err := socket.Read(message)
	testenv.Must(t, err)
	if got := string(message[:n]); n > notifyBufferMax || !utf8.ValidString(got) || !strings.HasPrefix(got, "STATUS=cannot start: camera 📷") {
		t.Errorf("systemd heard %d bytes: %.60q", n, got)
	}
}
