package recorded

// Each difference has one of these causes.
const (
	fault       = "It is a fault of ingress-nginx: "
	unsafe      = "It would be unsafe: "
	beyondEnvoy = "Envoy cannot do it: "
)

// Differences says, by Group.ID, why Gatehouse gives another answer to a request.
var Differences = map[string]string{
	"rewrite-odd 1 GET /rel/x":     fault + "it sends a request target that does not start with a slash.",
	"request-headers 4 GET /":      fault + "it passes on a header that Connection names, against RFC 9110.",
	"snippet-request 4 GET /proto": fault + "it sends the snippet's header in addition to its own.",
	"snippet-request 5 GET /host":  fault + "it sends two Host headers.",
	"bad-access 4 GET /auth-type":  fault + "it drops a protected Ingress, whose paths another's open root then serves.",

	"forwarded-prefix 4 GET /plain/x": unsafe + "any client could set X-Forwarded-Prefix.",
	"forwarded 2 GET /":               unsafe + "any client could set Forwarded and X-Original-Forwarded-For.",
	"upgrade 3 GET /":                 unsafe + "after an upgrade to h2c, a client could send any request past the access rules.",
	"order 3 GET /empty":              unsafe + "a client without credentials would learn that the backend is down.",

	"host 4 GET /":                   beyondEnvoy + "to route a host with a trailing dot, it must remove the dot.",
	"normalise 19 GET /foo/bar#frag": beyondEnvoy + "it refuses a request target with a fragment.",
	"upgrade 4 GET /":                beyondEnvoy + "it removes an Upgrade header that Connection does not name.",
	"methods 8 OPTIONS *":            beyondEnvoy + "it responds with 404 before any filter runs.",
	"custom-errors 3 POST /app":      beyondEnvoy + "it no longer has the request's body when the response arrives.",
	"snippet-return 5 GET /close":    beyondEnvoy + "a filter cannot close the connection without a response.",
}
