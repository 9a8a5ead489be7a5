# A pod with curl and kdig, which the demo and the tests use as a client inside the cluster.
apiVersion: v1
kind: Pod
metadata: {name: client, namespace: default}
spec:
  terminationGracePeriodSeconds: 0
  containers:
    - {name: client, image: "localhost/gatehouse-client:local"}
