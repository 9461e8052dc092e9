package web

import (
	"crypto/sha256"
	"crypto/subtle"
	"crypto/tls"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/zerocam/zerocam/internal/format/textfile"
)

const (
	// minTokenLength is long enough that a random token cannot be guessed.
	minTokenLength   = 16
	maxTokenFileSize = 1 << 10
)

// ReadToken returns the token in a token file. Its errors name the file, and never quote the token.
func ReadToken(path string) (string, error) {
	const remedy = "make one with: openssl rand -hex 16"

	text, err := textfile.Read(path, maxTokenFileSize)
	if err != nil {
		return "", err
	}

	token := strings.TrimSpace(string(text))
	for _, c := range token {
		if c <= ' ' || c > '~' {
			return "", fmt.Errorf("%s: a token is one word of ASCII characters; %s", path, remedy)
		}
	}
	if len(token) < minTokenLength {
		return "", fmt.Errorf("%s: a token has at least %d characters; %s", path, minTokenLength, remedy)
	}
	return token, nil
}

// guard is the server's access control. It checks the token and the Host header of requests.
type guard struct {
	token string
	// hosts holds the names that clients may use for the server, besides those in the certificate.
	hosts       []string
	certificate *tls.Certificate
	// hostRemedy tells a client with an unknown host what to do.
	hostRemedy string
}

func newGuard(options Options) guard {
	hosts := []string{localhost, options.Address.host}
	hosts = append(hosts, options.Hosts...)

	// If the machine's name cannot be read, clients can still use its address or allowed_hosts.
	name, err := os.Hostname()
	if err == nil && !options.Address.Loopback() {
		name = normalizeHost(name)
		hosts = append(hosts, name, name+".local")
	}

	hostRemedy := "use its IP address"
	if !options.standalone {
		hostRemedy += ", or add the name to http.allowed_hosts"
	}
	return guard{token: options.Token, hosts: hosts, certificate: options.Certificate, hostRemedy: hostRemedy}
}

// isKnownHost reports whether a Host header names this server.
//
// This check prevents DNS rebinding, in which another web site points its own name at this server's
// address so that a visitor's browser reads from here. That site's name then shows in the header.
func (g guard) isKnownHost(header string) bool {
	// A browser always sends the header.
	if header == "" {
		return true
	}

	withPort := url.URL{Host: header}
	host := normalizeHost(withPort.Hostname())

	// An IP address is not looked up, so it cannot be rebound.
	if isIP(host) {
		return true
	}
	if host != "" && slices.Contains(g.hosts, host) {
		return true
	}
	return g.certificate != nil && g.certificate.Leaf.VerifyHostname(host) == nil
}

// isAuthorized reports whether a request has the token, or needs none.
func (g guard) isAuthorized(r *http.Request) bool {
	if g.token == "" {
		return true
	}

	// Comparing hashes in constant time reveals neither the token's characters nor its length.
	want := sha256.Sum256([]byte(g.token))
	matches := 0
	for _, candidate := range tokenCandidates(r) {
		got := sha256.Sum256([]byte(candidate))
		matches |= subtle.ConstantTimeCompare(got[:], want[:])
	}
	return matches == 1
}

// tokenCandidates returns the three places in which a request can have the token: the password of
// basic authentication, a bearer token, and the query. Each is empty if it is absent.
func tokenCandidates(r *http.Request) []string {
	_, password, _ := r.BasicAuth()

	bearer := ""
	scheme, credentials, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if strings.EqualFold(scheme, "Bearer") {
		bearer = strings.TrimSpace(credentials)
	}

	// A token has no spaces, so a space in the query stands for a plus sign that was not escaped.
	query := strings.ReplaceAll(r.URL.Query().Get("token"), " ", "+")

	return []string{password, bearer, query}
}

// checkRequests applies the checks and the response headers that all routes have in common.
func (g guard) checkRequests(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cache-Control", "no-store")
		w.Header().Set("Referrer-Policy", "no-referrer")
		w.Header().Set("X-Content-Type-Options", "nosniff")

		// net/http would wait for the rest of a body, and the connection would count against the limit
		// all that time. If the deadline cannot be set, the usual read timeout still applies.
		hasBody := r.ContentLength != 0
		if hasBody {
			w.Header().Set("Connection", "close")
			_ = http.NewResponseController(w).SetReadDeadline(time.Now())
		}

		_, queryErr := url.ParseQuery(r.URL.RawQuery)
		switch {
		case !g.isKnownHost(r.Host):
			writeError(w, http.StatusForbidden, "this server does not go by the name in %.80q; %s",
				r.Host, g.hostRemedy)
		case r.Method != http.MethodGet && r.Method != http.MethodHead:
			w.Header().Set("Allow", "GET, HEAD")
			writeError(w, http.StatusMethodNotAllowed, "nothing can be changed here; use GET")
		case hasBody:
			writeError(w, http.StatusBadRequest, "the request has a body; send none")
		case queryErr != nil:
			writeError(w, http.StatusBadRequest, "the query cannot be read; percent-encode its values")
		default:
			next.ServeHTTP(w, r)
		}
	})
}

// requireToken refuses requests without the token. It asks for basic authentication, which browsers,
// ffmpeg and VLC all support.
func (g guard) requireToken(next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if !g.isAuthorized(r) {
			w.Header().Set("WWW-Authenticate", `Basic realm="zerocam"`)
			writeError(w, http.StatusUnauthorized, "the token is missing or wrong; "+
				"give it as the password of any user, as a bearer token, or as token in the query")
			return
		}
		next(w, r)
	}
}
