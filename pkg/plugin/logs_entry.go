package plugin

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A logEntry is one line of the access log. A policy can leave out any field but the time, and a connection has no status.
type logEntry struct {
	Time     time.Time `json:"time"`
	Client   string    `json:"client"`
	Method   string    `json:"method"`
	Host     string    `json:"host"`
	Path     string    `json:"path"`
	Route    string    `json:"route"`
	Backend  string    `json:"backend"`
	Status   *int      `json:"status"`
	Duration *int      `json:"duration_ms"`
	Flags    string    `json:"flags"`
	Details  string    `json:"details"`

	pod  string
	line []byte
}

func (e logEntry) String() string {
	parts := []string{e.Time.Format("15:04:05.000"), e.pod, e.Client}
	if e.Status != nil {
		parts = append(parts, strconv.Itoa(*e.Status))
	}
	parts = append(parts, e.Method, e.Host+e.Path, e.Route, e.Backend)
	if e.Duration != nil {
		parts = append(parts, fmt.Sprint(*e.Duration, "ms"))
	}
	if cause := e.cause(); cause != "" {
		parts = append(parts, "("+cause+")")
	}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), " ")
}

// annotated returns the line with the fields pod and cause added.
func (e logEntry) annotated() json.RawMessage {
	added, _ := json.Marshal(struct { // strings cannot fail to encode
		Pod   string `json:"pod"`
		Cause string `json:"cause,omitempty"`
	}{e.pod, e.cause()})
	_, fields, _ := strings.Cut(string(e.line), "{")
	return fmt.Appendf(added[:len(added)-1], ",%s", fields)
}

// A meaning explains one of Envoy's response flags, or the start of its response code details.
type meaning struct{ code, words string }

var flagMeanings = []meaning{
	{"UH", "the backend has no ready endpoint"},
	{"UF", "the connection to the backend failed"},
	{"UC", "the backend closed the connection"},
	{"UR", "the backend reset the request"},
	{"UT", "the backend did not answer in time"},
	{"UO", "the backend's limit of connections or requests is reached"},
	{"URX", "every attempt failed"},
	{"UPE", "the backend's answer is not valid HTTP, as when it expects TLS or another version"},
	{"UMSDR", "the request to the backend took too long"},
	{"UAEX", "the authentication or authorization service refused the request"},
	{"NR", "no route matches"},
	{"NC", "the backend is missing or not valid"},
	{"RL", "a rate limit is reached"},
	{"RLSE", "the rate limit could not be checked"},
	{"DC", "the client closed the connection"},
	{"DR", "the client reset the request"},
	{"DT", "the request or the connection took too long"},
	{"DPE", "the client's request is not valid HTTP"},
	{"DF", "the backend's DNS name does not resolve"},
	{"SI", "the request was idle for too long"},
	{"LR", "the proxy reset the connection"},
	{"IH", "a header has a value that is not valid"},
	{"OM", "the proxy is short of memory"},
}

var detailMeanings = []meaning{
	{"rbac_access_denied", "an access rule refused the request"},
	{"basic_auth", "the user name or the password is missing or wrong"},
	{"missing_api_key", "the API key is missing"},
	{"unknown_api_key", "the API key is wrong"},
	{"jwt_authn", "the token is missing or not valid"},
	{"request_payload_too_large", "the request's body is too large"},
	{"via_upstream", "the backend sent this status"},
}

// cause is empty for a request that went well.
func (e logEntry) cause() string {
	var causes []string
	for flag := range strings.SplitSeq(e.Flags, ",") {
		if i := slices.IndexFunc(flagMeanings, func(m meaning) bool { return m.code == flag }); i >= 0 {
			causes = append(causes, flag+": "+flagMeanings[i].words)
		} else if flag != "-" && flag != "" {
			causes = append(causes, flag)
		}
	}
	if len(causes) > 0 || e.Status == nil || *e.Status < 400 {
		return strings.Join(causes, ", ")
	}
	if i := slices.IndexFunc(detailMeanings, func(m meaning) bool { return strings.HasPrefix(e.Details, m.code) }); i >= 0 {
		return detailMeanings[i].words
	}
	switch {
	case e.Details != "direct_response":
		return e.Details
	case !strings.Contains(e.Route, "/") && *e.Status == 404:
		return "no route matches"
	case *e.Status == 500:
		return "the rule has no valid backend, or a policy has closed it"
	}
	return "the proxy sent this status"
}

type logFilter struct {
	routes, statuses []string
}

var statusPattern = regexp.MustCompile(`^(0|[1-5]([0-9]{2}|xx|XX))$`)

func (f logFilter) validate() error {
	for _, status := range f.statuses {
		if !statusPattern.MatchString(status) {
			return fmt.Errorf("%q is not a status such as 503 or 5xx", status)
		}
	}
	return nil
}

func (f logFilter) selects(e logEntry) bool {
	hasStatus := func(wanted string) bool {
		return e.Status != nil && strings.HasPrefix(strconv.Itoa(*e.Status), strings.TrimRight(wanted, "xX"))
	}
	hasRoute := func(wanted string) bool { return slices.Contains(namesOfRule(e.Route), strings.ToLower(wanted)) }
	return (len(f.statuses) == 0 || slices.ContainsFunc(f.statuses, hasStatus)) && (len(f.routes) == 0 || slices.ContainsFunc(f.routes, hasRoute))
}

// namesOfRule returns the ways in which a user can name KIND/NAMESPACE/NAME/RULE or its route.
func namesOfRule(rule string) []string {
	rule = strings.ToLower(rule)
	parts := strings.Split(rule, "/")
	if len(parts) < 3 {
		return []string{rule}
	}
	kind := parts[0]
	namespace := parts[1]
	name := parts[2]
	return []string{name, namespace + "/" + name, kind + "/" + name, kind + "/" + namespace + "/" + name, rule}
}
