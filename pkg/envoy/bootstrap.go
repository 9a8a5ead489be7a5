package envoy

import (
	"bytes"
	"encoding/json"
	"errors"
	"math"
	"path"
	"strconv"
	"strings"
	"sync"
	"time"

	bootstrapv3 "github.com/envoyproxy/go-control-plane/envoy/config/bootstrap/v3"
	clusterv3 "github.com/envoyproxy/go-control-plane/envoy/config/cluster/v3"
	corev3 "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	listenerv3 "github.com/envoyproxy/go-control-plane/envoy/config/listener/v3"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/structpb"

	"gatehouse.dev/gatehouse/pkg/internal/proxypod"
)

const (
	xdsCluster   = "gatehouse-xds"
	adminCluster = "gatehouse-admin"
)

// A Process describes one Envoy process. In a pod, the string fields are $(VARIABLE) references that the kubelet expands.
type Process struct {
	// Name is the xDS node ID, which distinguishes this proxy from the instance's other proxies.
	Name string
	// IP and ProbePort are the address of the readiness probe and the metrics.
	IP        string
	ProbePort uint32
	// SocketDir holds the sockets that Envoy shares with the agent.
	SocketDir string
	// MemoryBytes is the memory limit that the overload manager works with.
	MemoryBytes string
	Workers     int64
}

// Args returns Envoy's command line. Its bootstrap holds no listeners or routes of users, so changing those never restarts a pod.
func Args(p Process) ([]string, error) {
	config, err := cachedBootstrap(p)
	return []string{
		"--service-cluster", "gatehouse",
		"--service-node", p.Name,
		"--concurrency", strconv.FormatInt(p.Workers, 10),
		"--disable-hot-restart",
		"--drain-strategy", "immediate",
		"--file-flush-interval-msec", "1000",
		"--log-level", "warn",
		"--config-yaml", config,
	}, err
}

// bootstrapCache holds the most recent bootstrap. The operator asks for the same one for every pod template.
var bootstrapCache struct {
	sync.Mutex
	process Process
	text    string
}

func cachedBootstrap(p Process) (string, error) {
	p.Workers = 0 // It is a flag, and no part of the bootstrap.
	bootstrapCache.Lock()
	defer bootstrapCache.Unlock()
	if bootstrapCache.text == "" || bootstrapCache.process != p {
		text, err := buildBootstrap(p)
		if err != nil {
			return "", err
		}
		bootstrapCache.process = p
		bootstrapCache.text = text
	}
	return bootstrapCache.text, nil
}

func buildBootstrap(p Process) (string, error) {
	var b builder
	bootstrap := b.bootstrap(p)
	text, err := protojson.Marshal(bootstrap)
	var compact bytes.Buffer
	// The JSON is compacted, because protojson varies its white space between builds.
	if err := errors.Join(b.err, err, bootstrap.ValidateAll(), json.Compact(&compact, text)); err != nil {
		return "", err
	}
	return strings.Replace(compact.String(), strconv.FormatUint(memoryPlaceholder, 10), p.MemoryBytes, 1), nil
}

func (b *builder) bootstrap(p Process) *bootstrapv3.Bootstrap {
	admin := pipe(path.Join(p.SocketDir, proxypod.AdminSocket))
	return &bootstrapv3.Bootstrap{
		Admin:           &bootstrapv3.Admin{Address: admin, IgnoreGlobalConnLimit: true},
		OverloadManager: b.overloadManager(),
		// This frees the response counters of deleted routes.
		StatsEviction: &bootstrapv3.Bootstrap_StatsEvictionInterval{StatsEvictionInterval: durationpb.New(6 * time.Hour)},
		LayeredRuntime: &bootstrapv3.LayeredRuntime{Layers: []*bootstrapv3.RuntimeLayer{{
			Name: "gatehouse",
			LayerSpecifier: &bootstrapv3.RuntimeLayer_StaticLayer{StaticLayer: &structpb.Struct{Fields: map[string]*structpb.Value{
				// By default, one large regular expression makes Envoy reject all routes. Translation limits each rule instead.
				"re2.max_program_size.error_level": structpb.NewNumberValue(math.MaxInt32),
				"http.async_response_buffer_limit": structpb.NewNumberValue(maxCallResponseBytes),
			}}},
		}}},
		StaticResources: &bootstrapv3.Bootstrap_StaticResources{
			Listeners: []*listenerv3.Listener{b.probeListener(p.IP, p.ProbePort)},
			Clusters: []*clusterv3.Cluster{
				staticCluster(adminCluster, admin),
				b.agentCluster(pipe(path.Join(p.SocketDir, proxypod.XDSSocket))),
			},
		},
		DynamicResources: &bootstrapv3.Bootstrap_DynamicResources{
			CdsConfig: fromADS(),
			LdsConfig: fromADS(),
			AdsConfig: &corev3.ApiConfigSource{
				ApiType:                   corev3.ApiConfigSource_DELTA_GRPC,
				TransportApiVersion:       corev3.ApiVersion_V3,
				SetNodeOnFirstMessageOnly: true,
				GrpcServices: []*corev3.GrpcService{{TargetSpecifier: &corev3.GrpcService_EnvoyGrpc_{EnvoyGrpc: &corev3.GrpcService_EnvoyGrpc{
					ClusterName: xdsCluster,
					// The agent is in the same pod and has its own backoff towards the operator, so retries can be fast.
					RetryPolicy: &corev3.RetryPolicy{RetryBackOff: &corev3.BackoffStrategy{
						BaseInterval: durationpb.New(50 * time.Millisecond),
						MaxInterval:  durationpb.New(250 * time.Millisecond),
					}},
				}}}},
			},
		},
	}
}

// agentCluster enables HTTP/2 pings. The agent relays them to the operator, so they detect a silently dropped connection.
func (b *builder) agentCluster(address *corev3.Address) *clusterv3.Cluster {
	cluster := staticCluster(xdsCluster, address)
	cluster.TypedExtensionProtocolOptions = b.protocolOptions(explicitHTTP2(&corev3.Http2ProtocolOptions{
		ConnectionKeepalive: &corev3.KeepaliveSettings{Interval: durationpb.New(5 * time.Second), Timeout: durationpb.New(5 * time.Second)},
	}))
	return cluster
}

func staticCluster(name string, address *corev3.Address) *clusterv3.Cluster {
	return &clusterv3.Cluster{Name: name, LoadAssignment: loadAssignment(name, address)}
}

func pipe(path string) *corev3.Address {
	return &corev3.Address{Address: &corev3.Address_Pipe{Pipe: &corev3.Pipe{Path: path}}}
}
