package main

import (
	"strings"
	"testing"
)

const widgetCRD = `
spec:
  group: example.com
  names: {kind: Widget}
  versions:
    - name: v1
      schema:
        openAPIV3Schema:
          description: Widget is an example.
          properties:
            spec:
              required: [limits]
              properties:
                limits:
                  type: array
                  maxItems: 4
                  description: "Limits span\ntwo lines."
                  items:
                    type: object
                    required: [per]
                    properties:
                      per: {type: string, enum: [Second, Hour], description: Per is a|b.}
                      requests: {type: integer, minimum: 1, maximum: 2147483647, default: 5, description: Requests.}
                pod:
                  type: object
                  description: Pod.
                  properties:
                    bytes: {type: integer, minimum: 1, maximum: 1099511627776, description: Bytes.}
                    cpu: {x-kubernetes-int-or-string: true, description: CPU.}
                    labels: {type: object, additionalProperties: {type: string}, description: Labels.}
                    tolerations: {type: array, items: {type: object, properties: {key: {type: string}}}, description: Tolerations.}
            status:
              properties:
                ports: {type: array, items: {type: integer, minimum: -2147483648, maximum: 2147483647}, description: Ports.}
`

// Apostrophes stand for backquotes, which a raw string cannot contain.
const widgetReference = `
## Widget

'example.com/v1'. Widget is an example.

### Widget spec

| Field | Type | Description |
|---|---|---|
| 'limits' | list (at most 4) of object | Limits span two lines. Required. |
| 'limits[].per' | 'Second', 'Hour' | Per is a\|b. Required. |
| 'limits[].requests' | integer, at least 1 | Requests. Default: '5'. |
| 'pod' | object | Pod. |
| 'pod.bytes' | integer, 1 to 1099511627776 | Bytes. |
| 'pod.cpu' | quantity | CPU. |
| 'pod.labels' | map of string | Labels. |
| 'pod.tolerations' | list of object | Tolerations. |

### Widget status

| Field | Type | Description |
|---|---|---|
| 'ports' | list of integer | Ports. |
`

func TestRender(t *testing.T) {
	got, err := render([]byte(widgetCRD))
	if err != nil {
		t.Fatal(err)
	}
	if want := strings.ReplaceAll(widgetReference, "'", "`"); got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

func TestRenderRefusesOtherFiles(t *testing.T) {
	for _, text := range []string{"spec: [", "kind: ConfigMap"} {
		if got, err := render([]byte(text)); err == nil {
			t.Errorf("rendering %q gave %q, want an error", text, got)
		}
	}
}
