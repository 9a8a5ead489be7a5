package gateway

import (
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
)

func TestOneUndecodableRouteFailsNoList(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, `{"apiVersion": "gateway.networking.k8s.io/v1", "kind": "HTTPRouteList", "items": [
			{"spec": {"rules": [{"filters": [{"cors": {"maxAge": 99999999999}}]}]}, "status": {"parents": [{"conditions": [{"lastTransitionTime": "2020-01-01t00:00:00z"}]}]}},
			{"metadata": {"name": "sound", "generation": 7}}]}`)
	}))
	defer server.Close()
	client, err := NewClient(&rest.Config{Host: server.URL})
	if err != nil {
		t.Fatal(err)
	}
	list, err := client.GatewayV1().HTTPRoutes("ns").List(t.Context(), metav1.ListOptions{})
	if err != nil || len(list.Items) != 2 || list.Items[0].Spec.Rules[0].Filters[0].CORS.MaxAge != 1<<31-1 || list.Items[1].Generation != 7 {
		t.Errorf("%+v, %v", list, err)
	}
}
