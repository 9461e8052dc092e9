package config

import (
	"github.com/zerocam/zerocam/internal/config/schema"
	"github.com/zerocam/zerocam/internal/sink/web"
	"github.com/zerocam/zerocam/pipeline"
)

// httpSettings configures the web server. It implements [sinkSettings], as the server is a sink.
type httpSettings struct {
	Listen         string   `key:"listen" default:"127.0.0.1:8080"`
	TokenFile      string   `key:"token_file"`
	AllowAnonymous bool     `key:"allow_anonymous" default:"false"`
	AllowedHosts   []string `key:"allowed_hosts" max:"64"`
	CertFile       string   `key:"cert_file"`
	KeyFile        string   `key:"key_file"`
	MaxViewers     int      `key:"max_viewers" default:"100" min:"1" max:"1000"`
	PreviewSize    int      `key:"preview_size" default:"960" min:"16" max:"16384"`
	PreviewFPS     float64  `key:"preview_fps" default:"15" min:"0.1" max:"240"`
	PreviewQuality int      `key:"preview_quality" default:"80" min:"1" max:"100"`
}

// plan reads the token and the certificate at once, and not when the server is opened. A refused
// reload can then reopen the server with the old ones, even if their files have changed.
func (s *httpSettings) plan(c *checker, at schema.Path) PlannedSink {
	options := web.Options{
		Address:     s.parseAddress(c, at),
		AnyPort:     c.portIsOptional,
		Token:       s.readToken(c, at),
		Certificate: c.readIdentity(at, s.CertFile, s.KeyFile),
		Hosts:       s.parseHosts(c, at.Key("allowed_hosts")),
		MaxViewers:  s.MaxViewers,
		Preview: web.Preview{
			MaxSide: s.PreviewSize,
			FPS:     s.PreviewFPS,
			Quality: s.PreviewQuality,
		},
	}

	return PlannedSink{
		Name:     "http",
		Unlisted: true,
		Open: func(env Env) ([]pipeline.Output, error) {
			options := options
			options.Monitor = env.Monitor
			options.Shared = env.Web
			options.Catalog = env.Catalog
			options.Log = env.Log
			return web.Open(options)
		},
	}
}

// parseAddress refuses an address that other machines can reach, unless the user has set a token or
// has allowed anonymous access.
func (s *httpSettings) parseAddress(c *checker, at schema.Path) web.Address {
	listenAt := at.Key("listen")
	address, err := web.ParseAddress(s.Listen)
	c.addError(listenAt, err)
	if !c.keysValid(at, "listen", "token_file", "allow_anonymous") {
		return address
	}
	if address.Loopback() || s.TokenFile != "" || s.AllowAnonymous {
		return address
	}

	remedy := "in a config file set http.token_file, or http.allow_anonymous: true"
	if c.setByVariable(listenAt) {
		remedy = "set ZEROCAM_HTTP_TOKEN_FILE, or ZEROCAM_HTTP_ALLOW_ANONYMOUS=true"
	}
	c.Addf(listenAt, "%s would show the cameras to anyone on the network; use 127.0.0.1, or %s", address, remedy)
	return address
}

func (s *httpSettings) readToken(c *checker, at schema.Path) string {
	tokenAt := at.Key("token_file")
	if s.TokenFile != "" && s.AllowAnonymous {
		c.Addf(at.Key("allow_anonymous"), "contradicts token_file%s; remove one of them", c.variableNote(tokenAt))
	}

	path := c.claimSecretInput(tokenAt, s.TokenFile)
	if path == "" {
		return ""
	}
	token, err := web.ReadToken(path)
	if err != nil {
		c.Addf(tokenAt, "%v", err)
	}
	return token
}

func (s *httpSettings) parseHosts(c *checker, at schema.Path) []string {
	var hosts []string
	for i, text := range s.AllowedHosts {
		host, err := web.ParseHost(text)
		c.addError(at.Index(i), err)
		hosts = append(hosts, host)
	}
	return hosts
}
