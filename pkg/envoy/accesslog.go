package envoy

import (
	"math"
	"regexp"
	"slices"
	"strings"

	accesslogv3 "github.com/envoyproxy/go-control-plane/envoy/config/accesslog/v3"
	corev3 "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	streamv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/access_loggers/stream/v3"
	"google.golang.org/protobuf/types/known/structpb"

	"gatehouse.dev/gatehouse/pkg/model"
)

// logSubject says what an access log has one entry for.
type logSubject int

const (
	connections logSubject = iota
	requests
)

type logField struct {
	name, operator string
	// needs is requests for a field that a connection does not have.
	needs logSubject
	// optional fields are written only if a policy lists them.
	optional bool
}

var logFields = []logField{
	{name: "time", operator: "%START_TIME%"},
	{name: "client", operator: "%DOWNSTREAM_REMOTE_ADDRESS%"},
	{name: "server_name", operator: "%REQUESTED_SERVER_NAME%"},
	{name: "backend", operator: "%UPSTREAM_CLUSTER_RAW%"},
	{name: "endpoint", operator: "%UPSTREAM_HOST%"},
	{name: "flags", operator: "%RESPONSE_FLAGS%"},
	{name: "bytes_received", operator: "%BYTES_RECEIVED%"},
	{name: "bytes_sent", operator: "%BYTES_SENT%"},
	{name: "duration_ms", operator: "%DURATION%"},
	{name: "attempts", operator: "%UPSTREAM_REQUEST_ATTEMPT_COUNT%", optional: true},
	{name: "tls_version", operator: "%DOWNSTREAM_TLS_VERSION%", optional: true},
	{name: "tls_cipher", operator: "%DOWNSTREAM_TLS_CIPHER%", optional: true},
	{name: "client_subject", operator: "%DOWNSTREAM_PEER_SUBJECT%", optional: true},

	{name: "protocol", operator: "%PROTOCOL%", needs: requests},
	{name: "method", operator: "%REQ(:METHOD)%", needs: requests},
	{name: "host", operator: "%REQ(:AUTHORITY)%", needs: requests},
	{name: "path", operator: sentPathOperator, needs: requests},
	{name: "user_agent", operator: "%REQ(USER-AGENT)%", needs: requests},
	{name: "request_id", operator: "%REQ(X-REQUEST-ID)%", needs: requests},
	{name: "route", operator: "%ROUTE_NAME%", needs: requests},
	{name: "status", operator: "%RESPONSE_CODE%", needs: requests},
	{name: "details", operator: "%RESPONSE_CODE_DETAILS%", needs: requests},
	{name: "forwarded_for", operator: "%REQ(X-FORWARDED-FOR)%", needs: requests},
	{name: "backend_ms", operator: "%COMMON_DURATION(US_TX_BEG:US_RX_BEG:ms)%", needs: requests},
	// The query is not a default, because it may hold credentials.
	{name: "query", operator: "%QUERY_PARAMS(ORIG)%", needs: requests, optional: true},
	{name: "grpc_status", operator: "%GRPC_STATUS(CAMEL_STRING)%", needs: requests, optional: true},
	{name: "trace_id", operator: "%TRACE_ID%", needs: requests, optional: true},
}

func (b *builder) accessLog(log model.AccessLog, subject logSubject) []*accesslogv3.AccessLog {
	if log.Disabled {
		return nil
	}
	return []*accesslogv3.AccessLog{{
		Name:   "envoy.access_loggers.stdout",
		Filter: logFilter(log, subject),
		ConfigType: &accesslogv3.AccessLog_TypedConfig{TypedConfig: b.pack(&streamv3.StdoutAccessLog{
			AccessLogFormat: &streamv3.StdoutAccessLog_LogFormat{LogFormat: &corev3.SubstitutionFormatString{
				Format: &corev3.SubstitutionFormatString_JsonFormat{JsonFormat: logFormat(log, subject)},
			}},
		})},
	}}
}

func logFormat(log model.AccessLog, subject logSubject) *structpb.Struct {
	format := &structpb.Struct{Fields: map[string]*structpb.Value{}}
	// Translation allows only letters, digits and hyphens in these names.
	addHeaders := func(prefix, command string, names []string) {
		for _, name := range names {
			format.Fields[prefix+strings.ReplaceAll(strings.ToLower(name), "-", "_")] = structpb.NewStringValue("%" + command + "(" + name + ")%")
		}
	}
	if subject == requests {
		addHeaders("request_", "REQ", log.RequestHeaders)
		addHeaders("response_", "RESP", log.ResponseHeaders)
	}
	for _, field := range logFields {
		wanted := len(log.Fields) == 0 && !field.optional || slices.Contains(log.Fields, field.name) || field.name == "time"
		if wanted && (field.needs == connections || subject == requests) {
			format.Fields[field.name] = structpb.NewStringValue(field.operator)
		}
	}
	return format
}

type logCondition = accesslogv3.AccessLogFilter

// logFilter returns nil if every entry is written.
func logFilter(log model.AccessLog, subject logSubject) *logCondition {
	compare := func(op accesslogv3.ComparisonFilter_Op, value uint32) *accesslogv3.ComparisonFilter {
		return &accesslogv3.ComparisonFilter{Op: op, Value: &corev3.RuntimeUInt32{DefaultValue: value}}
	}
	status := func(op accesslogv3.ComparisonFilter_Op, value uint32) *logCondition {
		return &logCondition{FilterSpecifier: &accesslogv3.AccessLogFilter_StatusCodeFilter{
			StatusCodeFilter: &accesslogv3.StatusCodeFilter{Comparison: compare(op, value)},
		}}
	}
	var alternatives, required []*logCondition
	if log.MinStatus > 0 && subject == requests {
		alternatives = append(alternatives, status(accesslogv3.ComparisonFilter_GE, log.MinStatus), status(accesslogv3.ComparisonFilter_EQ, 0))
	}
	if log.MinStatus > 0 && subject == connections {
		alternatives = append(alternatives, &logCondition{FilterSpecifier: &accesslogv3.AccessLogFilter_ResponseFlagFilter{
			ResponseFlagFilter: &accesslogv3.ResponseFlagFilter{},
		}})
	}
	if log.MinDuration > 0 {
		milliseconds := uint32(min(log.MinDuration.Milliseconds(), math.MaxUint32))
		alternatives = append(alternatives, &logCondition{FilterSpecifier: &accesslogv3.AccessLogFilter_DurationFilter{
			DurationFilter: &accesslogv3.DurationFilter{Comparison: compare(accesslogv3.ComparisonFilter_GE, milliseconds)},
		}})
	}
	required = alternatives
	if len(alternatives) > 1 {
		required = []*logCondition{{FilterSpecifier: &accesslogv3.AccessLogFilter_OrFilter{OrFilter: &accesslogv3.OrFilter{Filters: alternatives}}}}
	}
	if len(log.ExcludePaths) > 0 && subject == requests {
		required = append(required, excludePaths(log.ExcludePaths))
	}
	switch len(required) {
	case 0:
		return nil
	case 1:
		return required[0]
	}
	return &logCondition{FilterSpecifier: &accesslogv3.AccessLogFilter_AndFilter{AndFilter: &accesslogv3.AndFilter{Filters: required}}}
}

func excludePaths(paths []string) *logCondition {
	var quoted []string
	for _, path := range paths {
		quoted = append(quoted, regexp.QuoteMeta(path))
	}
	header := headerMatcher(model.Field{Name: ":path", Text: model.Text{Kind: model.Regex, Value: "(" + strings.Join(quoted, "|") + `)(\?.*)?`}})
	header.InvertMatch = true
	header.TreatMissingHeaderAsEmpty = true
	return &logCondition{FilterSpecifier: &accesslogv3.AccessLogFilter_HeaderFilter{HeaderFilter: &accesslogv3.HeaderFilter{Header: header}}}
}
