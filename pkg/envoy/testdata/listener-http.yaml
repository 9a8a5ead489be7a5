# show: Listener port-80
# show: RouteConfiguration port-80
kind: Gateway
metadata: {name: gw}
spec:
  listeners:
    - {name: http, port: 80, protocol: HTTP}
