package signin

import (
	"bytes"
	"compress/flate"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"gatehouse.dev/gatehouse/pkg/internal/sessionkey"
)

const (
	// chunkBytes leaves room for the name in the 4,096 bytes that browsers allow a cookie.
	chunkBytes = 3900
	// maxChunks leaves a third of the 60 KiB that Envoy allows for a request's headers.
	maxChunks     = 10
	maxPlainBytes = 128 << 10
)

var (
	errTooLarge      = errors.New("the value does not fit in cookies")
	anySessionCookie = regexp.MustCompile(`^(__Host-)?gatehouse-[0-9a-f]{12}-session\.\d$`)
)

// A flate.Writer takes about a megabyte.
var compressors = sync.Pool{New: func() any {
	writer, _ := flate.NewWriter(nil, flate.DefaultCompression) // the level is valid
	return writer
}}

type cookie struct {
	name, value string
}

// A cookieJar reads one policy's cookies from a request, and collects the changes to them.
//
// A value is stored as compressed and encrypted JSON, in the cookies NAME.0, NAME.1 and so on. The first starts with their number.
type cookieJar struct {
	keys   sessionkey.Keys
	prefix string
	secure bool
	// purpose binds a value to its policy and host. A cookie that is copied to another cannot be opened.
	purpose string
	// own has names without the prefix, oldest first. others has the request's other cookies as they were sent.
	own        []cookie
	others     []string
	setCookies []string
}

func newCookieJar(header http.Header, keys sessionkey.Keys, prefix string, secure bool, purpose string) *cookieJar {
	jar := &cookieJar{keys: keys, prefix: prefix, secure: secure, purpose: purpose}
	if secure {
		// Browsers let no other host and no plain HTTP response set such a cookie.
		jar.prefix = "__Host-" + prefix
	}
	for _, line := range header.Values("Cookie") {
		for pair := range strings.SplitSeq(line, ";") {
			pair = strings.TrimSpace(pair)
			if rest, isOwn := strings.CutPrefix(pair, jar.prefix); isOwn {
				name, value, _ := strings.Cut(rest, "=")
				jar.own = append(jar.own, cookie{name: name, value: value})
			} else if pair != "" {
				jar.others = append(jar.others, pair)
			}
		}
	}
	return jar
}

func chunkName(name string, index int) string { return name + "." + strconv.Itoa(index) }

func (j *cookieJar) chunk(name string, index int) string {
	if i := slices.IndexFunc(j.own, func(c cookie) bool { return c.name == chunkName(name, index) }); i >= 0 {
		return j.own[i].value
	}
	return ""
}

// load returns nil if the value is missing, or was not stored under this name for this policy and host.
func load[T session | attempt](j *cookieJar, name string) *T {
	countText, encoded, _ := strings.Cut(j.chunk(name, 0), ".")
	count, _ := strconv.Atoi(countText)
	for index := 1; index < min(count, maxChunks); index++ {
		encoded += j.chunk(name, index)
	}
	sealed, err := base64.RawURLEncoding.DecodeString(encoded)
	if err != nil {
		return nil
	}
	compressed, ok := j.keys.Open(sealed, j.purpose+name)
	if !ok {
		return nil
	}
	value := new(T)
	if json.NewDecoder(io.LimitReader(flate.NewReader(bytes.NewReader(compressed)), maxPlainBytes)).Decode(value) != nil {
		return nil
	}
	return value
}

// store sets cookies that last for the lifetime, or until the browser closes if that is 0.
func store[T session | attempt](j *cookieJar, name string, value *T, lifetime time.Duration) error {
	plain, err := json.Marshal(value)
	if err != nil {
		return err
	}
	var compressed bytes.Buffer
	writer := compressors.Get().(*flate.Writer)
	defer compressors.Put(writer)
	writer.Reset(&compressed)
	_, err = writer.Write(plain)
	if err := errors.Join(err, writer.Close()); err != nil {
		return err
	}
	encoded := base64.RawURLEncoding.AppendEncode(nil, j.keys.Seal(compressed.Bytes(), j.purpose+name, time.Now()))
	chunks := slices.Collect(slices.Chunk(encoded, chunkBytes))
	if len(chunks) > maxChunks || len(plain) > maxPlainBytes {
		return errTooLarge
	}
	chunks[0] = fmt.Appendf(nil, "%d.%s", len(chunks), chunks[0])
	for index, chunk := range chunks {
		j.set(chunkName(name, index), string(chunk), int(lifetime.Seconds()))
	}
	j.removeFrom(name, len(chunks))
	return nil
}

func (j *cookieJar) remove(name string) { j.removeFrom(name, 0) }

func (j *cookieJar) removeFrom(name string, first int) {
	for index := first; index < maxChunks; index++ {
		if j.chunk(name, index) != "" {
			j.set(chunkName(name, index), "", -1)
		}
	}
}

// removeOtherSessions ends the sessions of the host's other policies, because only one policy sees a request to sign out.
func (j *cookieJar) removeOtherSessions() {
	for _, pair := range j.others {
		if name, _, _ := strings.Cut(pair, "="); anySessionCookie.MatchString(name) {
			j.setByFullName(name, "", -1)
		}
	}
}

func (j *cookieJar) set(name, value string, maxAge int) {
	j.setByFullName(j.prefix+name, value, maxAge)
}

func (j *cookieJar) setByFullName(name, value string, maxAge int) {
	// Lax still sends the cookie on the way back from the provider.
	c := http.Cookie{Name: name, Value: value, Path: "/", MaxAge: maxAge, Secure: j.secure, HttpOnly: true, SameSite: http.SameSiteLaxMode}
	j.setCookies = append(j.setCookies, c.String())
}
