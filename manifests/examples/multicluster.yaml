apiVersion: gatehouse.dev/v1alpha1
kind: MultiClusterGateway
metadata: {name: global}
spec:
  gateway:
    gatewayClassName: gatehouse
    listeners: [{name: http, port: 80, protocol: HTTP}]
  instance:
    message: "hello from every region\n"
  dns: {name: www}
