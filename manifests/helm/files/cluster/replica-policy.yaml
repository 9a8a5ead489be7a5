apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: gatehouse-max-replicas
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [gatehouse.dev]
        apiVersions: ["*"]
        resources: [gatewayinstances, gatewayinstances/scale]
        operations: [CREATE, UPDATE]
  variables:
    # A Scale object omits spec.replicas if it is 0.
    - name: replicas
      expression: object.?spec.?replicas.orValue(0)
    - name: before
      expression: "oldObject == null ? 0 : oldObject.?spec.?replicas.orValue(0)"
    - name: annotation
      expression: >-
        has(namespaceObject.metadata.annotations) && 'gatehouse.dev/max-replicas' in namespaceObject.metadata.annotations
        ? namespaceObject.metadata.annotations['gatehouse.dev/max-replicas'] : '3'
    - name: readable
      expression: variables.annotation.matches('^[0-9]{1,9}$')
    - name: limit
      expression: "variables.readable ? int(variables.annotation) : 3"
  validations:
    # Only an increase is refused, so that lowering the limit does not block other changes or deletion.
    - expression: variables.replicas <= variables.limit || variables.replicas <= variables.before
      messageExpression: >-
        'spec.replicas is ' + string(variables.replicas) + ', and namespace ' + request.namespace + ' allows at most ' +
        string(variables.limit) + '; the platform team can raise that with the namespace annotation gatehouse.dev/max-replicas' +
        (variables.readable ? '' : ', which is now ignored because it is not a whole number')
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: gatehouse-max-replicas
spec:
  policyName: gatehouse-max-replicas
  validationActions: [Deny]
