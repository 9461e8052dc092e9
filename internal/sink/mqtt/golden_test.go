package mqtt

import (
	"testing"

	"github.com/zerocam/zerocam/internal/testenv"
)

func TestGoldenStatus(t *testing.T) {
	payload, err := statusPayload("gate", "offline", "lost")
	testenv.Must(t, err)
	testenv.Golden(t, "mqtt", testenv.JSONFields(t, "status", payload))
}
