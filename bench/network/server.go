package main

import (
	"context"
	"math/rand/v2"
	"net"
	"strings"
	"sync"
	"time"

	"github.com/bluenviron/gortsplib/v5"
	"github.com/bluenviron/gortsplib/v5/pkg/base"
	"github.com/bluenviron/gortsplib/v5/pkg/description"
	"github.com/bluenviron/gortsplib/v5/pkg/format"

	"github.com/zerocam/zerocam/internal/sys/clock"
)

// server stands for all cameras, whose names are the paths of their URLs. gortsplib answers the requests. The
// packets are written to the connections directly, so that the time of each write is known.
type server struct {
	address string
	clip    *clip
	rtsp    *gortsplib.Server
	stream  *gortsplib.ServerStream
	ctx     context.Context
	cancel  context.CancelFunc

	mu sync.Mutex
	// starting holds the names of the cameras whose PLAY is being answered.
	starting map[*gortsplib.ServerConn]string
	// sent holds, for each camera, the time just before the last packet of each frame was written.
	sent   map[string][]int64
	random *rand.Rand
}

// gortsplib looks for these methods at run time.
var (
	_ gortsplib.ServerHandlerOnDescribe = (*server)(nil)
	_ gortsplib.ServerHandlerOnSetup    = (*server)(nil)
	_ gortsplib.ServerHandlerOnPlay     = (*server)(nil)
	_ gortsplib.ServerHandlerOnResponse = (*server)(nil)
)

func startServer(c *clip) (*server, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	s := &server{
		address:  listener.Addr().String(),
		clip:     c,
		starting: map[*gortsplib.ServerConn]string{},
		sent:     map[string][]int64{},
		random:   rand.New(rand.NewPCG(1, 1)),
	}
	s.ctx, s.cancel = context.WithCancel(context.Background())
	s.rtsp = &gortsplib.Server{
		Handler:                  s,
		RTSPAddress:              s.address,
		DisableRTCPSenderReports: true,
		Listen:                   func(string, string) (net.Listener, error) { return listener, nil },
	}
	if err := s.rtsp.Start(); err != nil {
		return nil, err
	}

	video := &description.Media{
		Type:    description.MediaTypeVideo,
		Formats: []format.Format{&format.H264{PayloadTyp: payloadType, PacketizationMode: 1}},
	}
	s.stream = &gortsplib.ServerStream{Server: s.rtsp, Desc: &description.Session{Medias: []*description.Media{video}}}
	return s, s.stream.Initialize()
}

func (s *server) close() {
	s.cancel()
	s.rtsp.Close()
	s.stream.Close()
}

// OnDescribe accepts any path.
func (s *server) OnDescribe(*gortsplib.ServerHandlerOnDescribeCtx) (*base.Response, *gortsplib.ServerStream, error) {
	return &base.Response{StatusCode: base.StatusOK}, s.stream, nil
}

// OnSetup accepts any client.
func (s *server) OnSetup(*gortsplib.ServerHandlerOnSetupCtx) (*base.Response, *gortsplib.ServerStream, error) {
	return &base.Response{StatusCode: base.StatusOK}, s.stream, nil
}

// OnPlay notes which camera a connection wants.
func (s *server) OnPlay(ctx *gortsplib.ServerHandlerOnPlayCtx) (*base.Response, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.starting[ctx.Conn] = strings.Trim(ctx.Path, "/")
	return &base.Response{StatusCode: base.StatusOK}, nil
}

// OnResponse starts a camera at a random time within a second. Real cameras are not in step either.
func (s *server) OnResponse(conn *gortsplib.ServerConn, _ *base.Response) {
	const timeForResponse = 50 * time.Millisecond

	s.mu.Lock()
	defer s.mu.Unlock()
	name, isStarting := s.starting[conn]
	if !isStarting {
		return
	}
	delete(s.starting, conn)

	delay := timeForResponse + time.Duration(s.random.Int64N(int64(time.Second)))
	go s.play(name, conn.NetConn(), time.Now().Add(delay))
}

// play sends frames until the connection ends. The daemon's records show if that was too early.
func (s *server) play(name string, conn net.Conn, start time.Time) {
	const ticksPerSecond = 90000

	w := packetWriter{conn: conn}
	for number := 0; s.ctx.Err() == nil; number++ {
		time.Sleep(time.Until(start.Add(time.Duration(number) * time.Second / time.Duration(*fps))))

		packets := s.clip.frames[number%len(s.clip.frames)]
		for _, packet := range packets {
			if w.add(*packet, uint32(number*ticksPerSecond / *fps)) != nil {
				return
			}
			if packet.Marker {
				s.noteSent(name)
			} else if *inOneWrite {
				continue
			}
			if w.flush() != nil {
				return
			}
		}
	}
}

func (s *server) noteSent(name string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.sent[name] = append(s.sent[name], clock.Now())
}

func (s *server) sentTimes(name string) []int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.sent[name]
}
