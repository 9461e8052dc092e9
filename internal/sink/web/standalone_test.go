package web

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"go.uber.org/zap"

	"github.com/zerocam/zerocam/internal/testenv"
)

func TestAStandalonePageDoesNotAdviseConfigKeys(t *testing.T) {
	address, err := ParseAddress("127.0.0.1:0")
	testenv.Must(t, err)
	url, stop, err := Serve(Options{Address: address, MaxViewers: 1, Log: zap.NewNop()}, http.NotFoundHandler())
	testenv.Must(t, err)
	defer func() { testenv.Must(t, stop()) }()

	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, url, nil)
	testenv.Must(t, err)
	request.Host = "other.example"
	request.Close = true
	response, err := http.DefaultClient.Do(request)
	testenv.Must(t, err)
	body, err := io.ReadAll(response.Body)
	testenv.Must(t, err)
	testenv.Must(t, response.Body.Close())

	if !strings.Contains(string(body), "use its IP address") || strings.Contains(string(body), "allowed_hosts") {
		t.Errorf("the answer is %s", body)
	}
}
