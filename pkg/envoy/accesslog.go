package envoy

import (
	"maps"

	accesslogv3 "github.com/envoyproxy/go-control-plane/envoy/config/accesslog/v3"
	corev3 "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	streamv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/access_loggers/stream/v3"
	"google.golang.org/protobuf/types/known/structpb"
)

var (
	connectionLogFormat = logFormat(nil, map[string]string{
		"time":           "%START_TIME%",
		"client":         "%DOWNSTREAM_REMOTE_ADDRESS%",
		"server_name":    "%REQUESTED_SERVER_NAME%",
		"backend":        "%UPSTREAM_CLUSTER_RAW%",
		"endpoint":       "%UPSTREAM_HOST%",
		"flags":          "%RESPONSE_FLAGS%",
		"bytes_received": "%BYTES_RECEIVED%",
		"bytes_sent":     "%BYTES_SENT%",
		"duration_ms":    "%DURATION%",
	})
	requestLogFormat = logFormat(connectionLogFormat, map[string]string{
		"protocol":   "%PROTOCOL%",
		"method":     "%REQ(:METHOD)%",
		"host":       "%REQ(:AUTHORITY)%",
		"path":       "%PATH(NQ:ORIG_OR_PATH)%", // The query is left out, because it may hold credentials.
		"user_agent": "%REQ(USER-AGENT)%",
		"request_id": "%REQ(X-REQUEST-ID)%",
		"route":      "%ROUTE_NAME%",
		"status":     "%RESPONSE_CODE%",
		"details":    "%RESPONSE_CODE_DETAILS%",
	})
)

func logFormat(base *structpb.Struct, operators map[string]string) *structpb.Struct {
	format := &structpb.Struct{Fields: map[string]*structpb.Value{}}
	maps.Copy(format.Fields, base.GetFields())
	for field, operator := range operators {
		format.Fields[field] = structpb.NewStringValue(operator)
	}
	return format
}

func (b *builder) accessLog(format *structpb.Struct) []*accesslogv3.AccessLog {
	return []*accesslogv3.AccessLog{{
		Name: "envoy.access_loggers.stdout",
		ConfigType: &accesslogv3.AccessLog_TypedConfig{TypedConfig: b.pack(&streamv3.StdoutAccessLog{
			AccessLogFormat: &streamv3.StdoutAccessLog_LogFormat{LogFormat: &corev3.SubstitutionFormatString{
				Format: &corev3.SubstitutionFormatString_JsonFormat{JsonFormat: format},
			}},
		})},
	}}
}
