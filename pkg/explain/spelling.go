package explain

import (
	"fmt"
	"regexp"

	"gatehouse.dev/gatehouse/pkg/internal/spelling"
	"gatehouse.dev/gatehouse/pkg/model"
)

var validHost = regexp.MustCompile("^(?:" + spelling.ValidHost + ")$")

// checkSpelling returns why proxies refuse the spelling of the request's host or path, or the empty string.
func (r *request) checkSpelling(port model.Port, host model.Host) string {
	if name := r.header.Get("Host"); !validHost.MatchString(name) && port.HasProtectedHost() {
		return fmt.Sprintf("the Host header %q is not valid", name)
	}
	if !host.HasProtectedRoute() {
		return ""
	}
	var literal, protection string
	if i := r.firstMatch(host); i >= 0 {
		protection = host.Routes[i].Rule.ProtectionID()
		if path, _ := r.matchedPath(host.Routes[i]); path.HasParameters() {
			literal = path.Value
		}
	}
	readings, ok := spelling.Readings(r.path[len(literal):])
	if !ok {
		return "the path is ambiguous. It hides a dot segment, or backends could read it in too many ways"
	}
	for _, reading := range readings {
		other := *r
		other.path = literal + reading
		i := other.firstMatch(host)
		if i < 0 {
			continue
		}
		if rule := host.Routes[i].Rule; rule.ProtectionID() != "" && rule.ProtectionID() != protection {
			return fmt.Sprintf("the path is ambiguous. A backend could read it as %s, which would avoid the rule %s", other.path, rule.Name)
		}
	}
	return ""
}
