---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.22.0
    helm.sh/resource-policy: keep
  name: gatewayclassparameters.gatehouse.dev
spec:
  group: gatehouse.dev
  names:
    categories:
    - gateway-api
    kind: GatewayClassParameters
    listKind: GatewayClassParametersList
    plural: gatewayclassparameters
    singular: gatewayclassparameters
  scope: Cluster
  versions:
  - name: v1alpha1
    schema:
      openAPIV3Schema:
        description: GatewayClassParameters holds defaults for every Gateway of the
          GatewayClasses that name it in their parametersRef.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: Spec holds the defaults.
            properties:
              instance:
                description: Instance holds defaults for the spec of each Gateway's
                  instance. A value that a user has set on an instance stays.
                properties:
                  pod:
                    description: Pod has the fields of an instance's spec.pod.
                    properties:
                      affinity:
                        description: Affinity holds the pods' node affinity, pod affinity
                          and pod anti-affinity rules.
                        properties:
                          nodeAffinity:
                            description: Describes node affinity scheduling rules
                              for the pod.
                            properties:
                              preferredDuringSchedulingIgnoredDuringExecution:
                                description: |-
                                  The scheduler will prefer to schedule pods to nodes that satisfy
                                  the affinity expressions specified by this field, but it may choose
                                  a node that violates one or more of the expressions. The node that is
                                  most preferred is the one with the greatest sum of weights, i.e.
                                  for each node that meets all of the scheduling requirements (resource
                                  request, requiredDuringScheduling affinity expressions, etc.),
                                  compute a sum by iterating through the elements of this field and adding
                                  "weight" to the sum if the node matches the corresponding matchExpressions; the
                                  node(s) with the highest sum are the most preferred.
                                items:
                                  description: |-
                                    An empty preferred scheduling term matches all objects with implicit weight 0
                                    (i.e. it's a no-op). A null preferred scheduling term matches no objects (i.e. is also a no-op).
                                  properties:
                                    preference:
                                      description: A node selector term, associated
                                        with the corresponding weight.
                                      properties:
                                        matchExpressions:
                                          description: A list of node selector requirements
                                            by node's labels.
                                          items:
                                            description: |-
                                              A node selector requirement is a selector that contains values, a key, and an operator
                                              that relates the key and values.
                                            properties:
                                              key:
                                                description: The label key that the
                                                  selector applies to.
                                                type: string
                                              operator:
                                                description: |-
                                                  Represents a key's relationship to a set of values.
                                                  Valid operators are In, NotIn, Exists, DoesNotExist. Gt, and Lt.
                                                type: string
                                              values:
                                                description: |-
                                                  An array of string values. If the operator is In or NotIn,
                                                  the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                                  the values array must be empty. If the operator is Gt or Lt, the values
                                                  array must have a single element, which will be interpreted as an integer.
                                                  This array is replaced during a strategic merge patch.
                                                items:
                                                  type: string
                                                type: array
                                                x-kubernetes-list-type: atomic
                                            required:
                                            - key
                                            - operator
                                            type: object
                                          type: array
                                          x-kubernetes-list-type: atomic
                                        matchFields:
                                          description: A list of node selector requirements
                                            by node's fields.
                                          items:
                                            description: |-
                                              A node selector requirement is a selector that contains values, a key, and an operator
                                              that relates the key and values.
                                            properties:
                                              key:
                                                description: The label key that the
                                                  selector applies to.
                                                type: string
                                              operator:
                                                description: |-
                                                  Represents a key's relationship to a set of values.
                                                  Valid operators are In, NotIn, Exists, DoesNotExist. Gt, and Lt.
                                                type: string
                                              values:
                                                description: |-
                                                  An array of string values. If the operator is In or NotIn,
                                                  the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                                  the values array must be empty. If the operator is Gt or Lt, the values
                                                  array must have a single element, which will be interpreted as an integer.
                                                  This array is replaced during a strategic merge patch.
                                                items:
                                                  type: string
                                                type: array
                                                x-kubernetes-list-type: atomic
                                            required:
                                            - key
                                            - operator
                                            type: object
                                          type: array
                                          x-kubernetes-list-type: atomic
                                      type: object
                                      x-kubernetes-map-type: atomic
                                    weight:
                                      description: Weight associated with matching
                                        the corresponding nodeSelectorTerm, in the
                                        range 1-100.
                                      format: int32
                                      maximum: 2147483647
                                      minimum: -2147483648
                                      type: integer
                                  required:
                                  - preference
                                  - weight
                                  type: object
                                type: array
                                x-kubernetes-list-type: atomic
                              requiredDuringSchedulingIgnoredDuringExecution:
                                description: |-
                                  If the affinity requirements specified by this field are not met at
                                  scheduling time, the pod will not be scheduled onto the node.
                                  If the affinity requirements specified by this field cease to be met
                                  at some point during pod execution (e.g. due to an update), the system
                                  may or may not try to eventually evict the pod from its node.
                                properties:
                                  nodeSelectorTerms:
                                    description: Required. A list of node selector
                                      terms. The terms are ORed.
                                    items:
                                      description: |-
                                        A null or empty node selector term matches no objects. The requirements of
                                        them are ANDed.
                                        The TopologySelectorTerm type implements a subset of the NodeSelectorTerm.
                                      properties:
                                        matchExpressions:
                                          description: A list of node selector requirements
                                            by node's labels.
                                          items:
                                            description: |-
                                              A node selector requirement is a selector that contains values, a key, and an operator
                                              that relates the key and values.
                                            properties:
                                              key:
                                                description: The label key that the
                                                  selector applies to.
                                                type: string
                                              operator:
                                                description: |-
                                                  Represents a key's relationship to a set of values.
                                                  Valid operators are In, NotIn, Exists, DoesNotExist. Gt, and Lt.
                                                type: string
                                              values:
                                                description: |-
                                                  An array of string values. If the operator is In or NotIn,
                                                  the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                                  the values array must be empty. If the operator is Gt or Lt, the values
                                                  array must have a single element, which will be interpreted as an integer.
                                                  This array is replaced during a strategic merge patch.
                                                items:
                                                  type: string
                                                type: array
                                                x-kubernetes-list-type: atomic
                                            required:
                                            - key
                                            - operator
                                            type: object
                                          type: array
                                          x-kubernetes-list-type: atomic
                                        matchFields:
                                          description: A list of node selector requirements
                                            by node's fields.
                                          items:
                                            description: |-
                                              A node selector requirement is a selector that contains values, a key, and an operator
                                              that relates the key and values.
                                            properties:
                                              key:
                                                description: The label key that the
                                                  selector applies to.
                                                type: string
                                              operator:
                                                description: |-
                                                  Represents a key's relationship to a set of values.
                                                  Valid operators are In, NotIn, Exists, DoesNotExist. Gt, and Lt.
                                                type: string
                                              values:
                                                description: |-
                                                  An array of string values. If the operator is In or NotIn,
                                                  the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                                  the values array must be empty. If the operator is Gt or Lt, the values
                                                  array must have a single element, which will be interpreted as an integer.
                                                  This array is replaced during a strategic merge patch.
                                                items:
                                                  type: string
                                                type: array
                                                x-kubernetes-list-type: atomic
                                            required:
                                            - key
                                            - operator
                                            type: object
                                          type: array
                                          x-kubernetes-list-type: atomic
                                      type: object
                                      x-kubernetes-map-type: atomic
                                    type: array
                                    x-kubernetes-list-type: atomic
                                required:
                                - nodeSelectorTerms
                                type: object
                                x-kubernetes-map-type: atomic
                            type: object
                          podAffinity:
                            description: Describes pod affinity scheduling rules (e.g.
                              co-locate this pod in the same node, zone, etc. as some
                              other pod(s)).
                            properties:
                              preferredDuringSchedulingIgnoredDuringExecution:
                                description: |-
                                  The scheduler will prefer to schedule pods to nodes that satisfy
                                  the affinity expressions specified by this field, but it may choose
                                  a node that violates one or more of the expressions. The node that is
                                  most preferred is the one with the greatest sum of weights, i.e.
                                  for each node that meets all of the scheduling requirements (resource
                                  request, requiredDuringScheduling affinity expressions, etc.),
                                  compute a sum by iterating through the elements of this field and adding
                                  "weight" to the sum if the node has pods which matches the corresponding podAffinityTerm; the
                                  node(s) with the highest sum are the most preferred.
                                items:
                                  description: The weights of all of the matched WeightedPodAffinityTerm
                                    fields are added per-node to find the most preferred
                                    node(s)
                                  properties:
                                    podAffinityTerm:
                                      description: Required. A pod affinity term,
                                        associated with the corresponding weight.
                                      properties:
                                        labelSelector:
                                          description: |-
                                            A label query over a set of resources, in this case pods.
                                            If it's null, this PodAffinityTerm matches with no Pods.
                                          properties:
                                            matchExpressions:
                                              description: matchExpressions is a list
                                                of label selector requirements. The
                                                requirements are ANDed.
                                              items:
                                                description: |-
                                                  A label selector requirement is a selector that contains values, a key, and an operator that
                                                  relates the key and values.
                                                properties:
                                                  key:
                                                    description: key is the label
                                                      key that the selector applies
                                                      to.
                                                    type: string
                                                  operator:
                                                    description: |-
                                                      operator represents a key's relationship to a set of values.
                                                      Valid operators are In, NotIn, Exists and DoesNotExist.
                                                    type: string
                                                  values:
                                                    description: |-
                                                      values is an array of string values. If the operator is In or NotIn,
                                                      the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                                      the values array must be empty. This array is replaced during a strategic
                                                      merge patch.
                                                    items:
                                                      type: string
                                                    type: array
                                                    x-kubernetes-list-type: atomic
                                                required:
                                                - key
                                                - operator
                                                type: object
                                              type: array
                                              x-kubernetes-list-type: atomic
                                            matchLabels:
                                              additionalProperties:
                                                type: string
                                              description: |-
                                                matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                                                map is equivalent to an element of matchExpressions, whose key field is "key", the
                                                operator is "In", and the values array contains only "value". The requirements are ANDed.
                                              type: object
                                          type: object
                                          x-kubernetes-map-type: atomic
                                        matchLabelKeys:
                                          description: |-
                                            MatchLabelKeys is a set of pod label keys to select which pods will
                                            be taken into consideration. The keys are used to lookup values from the
                                            incoming pod labels, those key-value labels are merged with `labelSelector` as `key in (value)`
                                            to select the group of existing pods which pods will be taken into consideration
                                            for the incoming pod's pod (anti) affinity. Keys that don't exist in the incoming
                                            pod labels will be ignored. The default value is empty.
                                            The same key is forbidden to exist in both matchLabelKeys and labelSelector.
                                            Also, matchLabelKeys cannot be set when labelSelector isn't set.
                                          items:
                                            type: string
                                          type: array
                                          x-kubernetes-list-type: atomic
                                        mismatchLabelKeys:
                                          description: |-
                                            MismatchLabelKeys is a set of pod label keys to select which pods will
                                            be taken into consideration. The keys are used to lookup values from the
                                            incoming pod labels, those key-value labels are merged with `labelSelector` as `key notin (value)`
                                            to select the group of existing pods which pods will be taken into consideration
                                            for the incoming pod's pod (anti) affinity. Keys that don't exist in the incoming
                                            pod labels will be ignored. The default value is empty.
                                            The same key is forbidden to exist in both mismatchLabelKeys and labelSelector.
                                            Also, mismatchLabelKeys cannot be set when labelSelector isn't set.
                                          items:
                                            type: string
                                          type: array
                                          x-kubernetes-list-type: atomic
                                        namespaceSelector:
                                          description: |-
                                            A label query over the set of namespaces that the term applies to.
                                            The term is applied to the union of the namespaces selected by this field
                                            and the ones listed in the namespaces field.
                                            null selector and null or empty namespaces list means "this pod's namespace".
                                            An empty selector ({}) matches all namespaces.
                                          properties:
                                            matchExpressions:
                                              description: matchExpressions is a list
                                                of label selector requirements. The
                                                requirements are ANDed.
                                              items:
                                                description: |-
                                                  A label selector requirement is a selector that contains values, a key, and an operator that
                                                  relates the key and values.
                                                properties:
                                                  key:
                                                    description: key is the label
                                                      key that the selector applies
                                                      to.
                                                    type: string
                                                  operator:
                                                    description: |-
                                                      operator represents a key's relationship to a set of values.
                                                      Valid operators are In, NotIn, Exists and DoesNotExist.
                                                    type: string
                                                  values:
                                                    description: |-
                                                      values is an array of string values. If the operator is In or NotIn,
                                                      the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                                      the values array must be empty. This array is replaced during a strategic
                                                      merge patch.
                                                    items:
                                                      type: string
                                                    type: array
                                                    x-kubernetes-list-type: atomic
                                                required:
                                                - key
                                                - operator
                                                type: object
                                              type: array
                                              x-kubernetes-list-type: atomic
                                            matchLabels:
                                              additionalProperties:
                                                type: string
                                              description: |-
                                                matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                                                map is equivalent to an element of matchExpressions, whose key field is "key", the
                                                operator is "In", and the values array contains only "value". The requirements are ANDed.
                                              type: object
                                          type: object
                                          x-kubernetes-map-type: atomic
                                        namespaces:
                                          description: |-
                                            namespaces specifies a static list of namespace names that the term applies to.
                                            The term is applied to the union of the namespaces listed in this field
                                            and the ones selected by namespaceSelector.
                                            null or empty namespaces list and null namespaceSelector means "this pod's namespace".
                                          items:
                                            type: string
                                          type: array
                                          x-kubernetes-list-type: atomic
                                        topologyKey:
                                          description: |-
                                            This pod should be co-located (affinity) or not co-located (anti-affinity) with the pods matching
                                            the labelSelector in the specified namespaces, where co-located is defined as running on a node
                                            whose value of the label with key topologyKey matches that of any node on which any of the
                                            selected pods is running.
                                            Empty topologyKey is not allowed.
                                          type: string
                                      required:
                                      - topologyKey
                                      type: object
                                    weight:
                                      description: |-
                                        weight associated with matching the corresponding podAffinityTerm,
                                        in the range 1-100.
                                      format: int32
                                      maximum: 2147483647
                                      minimum: -2147483648
                                      type: integer
                                  required:
                                  - podAffinityTerm
                                  - weight
                                  type: object
                                type: array
                                x-kubernetes-list-type: atomic
                              requiredDuringSchedulingIgnoredDuringExecution:
                                description: |-
                                  If the affinity requirements specified by this field are not met at
                                  scheduling time, the pod will not be scheduled onto the node.
                                  If the affinity requirements specified by this field cease to be met
                                  at some point during pod execution (e.g. due to a pod label update), the
                                  system may or may not try to eventually evict the pod from its node.
                                  When there are multiple elements, the lists of nodes corresponding to each
                                  podAffinityTerm are intersected, i.e. all terms must be satisfied.
                                items:
                                  description: |-
                                    Defines a set of pods (namely those matching the labelSelector
                                    relative to the given namespace(s)) that this pod should be
                                    co-located (affinity) or not co-located (anti-affinity) with,
                                    where co-located is defined as running on a node whose value of
                                    the label with key <topologyKey> matches that of any node on which
                                    a pod of the set of pods is running
                                  properties:
                                    labelSelector:
                                      description: |-
                                        A label query over a set of resources, in this case pods.
                                        If it's null, this PodAffinityTerm matches with no Pods.
                                      properties:
                                        matchExpressions:
                                          description: matchExpressions is a list
                                            of label selector requirements. The requirements
                                            are ANDed.
                                          items:
                                            description: |-
                                              A label selector requirement is a selector that contains values, a key, and an operator that
                                              relates the key and values.
                                            properties:
                                              key:
                                                description: key is the label key
                                                  that the selector applies to.
                                                type: string
                                              operator:
                                                description: |-
                                                  operator represents a key's relationship to a set of values.
                                                  Valid operators are In, NotIn, Exists and DoesNotExist.
                                                type: string
                                              values:
                                                description: |-
                                                  values is an array of string values. If the operator is In or NotIn,
                                                  the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                                  the values array must be empty. This array is replaced during a strategic
                                                  merge patch.
                                                items:
                                                  type: string
                                                type: array
                                                x-kubernetes-list-type: atomic
                                            required:
                                            - key
                                            - operator
                                            type: object
                                          type: array
                                          x-kubernetes-list-type: atomic
                                        matchLabels:
                                          additionalProperties:
                                            type: string
                                          description: |-
                                            matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                                            map is equivalent to an element of matchExpressions, whose key field is "key", the
                                            operator is "In", and the values array contains only "value". The requirements are ANDed.
                                          type: object
                                      type: object
                                      x-kubernetes-map-type: atomic
                                    matchLabelKeys:
                                      description: |-
                                        MatchLabelKeys is a set of pod label keys to select which pods will
                                        be taken into consideration. The keys are used to lookup values from the
                                        incoming pod labels, those key-value labels are merged with `labelSelector` as `key in (value)`
                                        to select the group of existing pods which pods will be taken into consideration
                                        for the incoming pod's pod (anti) affinity. Keys that don't exist in the incoming
                                        pod labels will be ignored. The default value is empty.
                                        The same key is forbidden to exist in both matchLabelKeys and labelSelector.
                                        Also, matchLabelKeys cannot be set when labelSelector isn't set.
                                      items:
                                        type: string
                                      type: array
                                      x-kubernetes-list-type: atomic
                                    mismatchLabelKeys:
                                      description: |-
                                        MismatchLabelKeys is a set of pod label keys to select which pods will
                                        be taken into consideration. The keys are used to lookup values from the
                                        incoming pod labels, those key-value labels are merged with `labelSelector` as `key notin (value)`
                                        to select the group of existing pods which pods will be taken into consideration
                                        for the incoming pod's pod (anti) affinity. Keys that don't exist in the incoming
                                        pod labels will be ignored. The default value is empty.
                                        The same key is forbidden to exist in both mismatchLabelKeys and labelSelector.
                                        Also, mismatchLabelKeys cannot be set when labelSelector isn't set.
                                      items:
                                        type: string
                                      type: array
                                      x-kubernetes-list-type: atomic
                                    namespaceSelector:
                                      description: |-
                                        A label query over the set of namespaces that the term applies to.
                                        The term is applied to the union of the namespaces selected by this field
                                        and the ones listed in the namespaces field.
                                        null selector and null or empty namespaces list means "this pod's namespace".
                                        An empty selector ({}) matches all namespaces.
                                      properties:
                                        matchExpressions:
                                          description: matchExpressions is a list
                                            of label selector requirements. The requirements
                                            are ANDed.
                                          items:
                                            description: |-
                                              A label selector requirement is a selector that contains values, a key, and an operator that
                                              relates the key and values.
                                            properties:
                                              key:
                                                description: key is the label key
                                                  that the selector applies to.
                                                type: string
                                              operator:
                                                description: |-
                                                  operator represents a key's relationship to a set of values.
                                                  Valid operators are In, NotIn, Exists and DoesNotExist.
                                                type: string
                                              values:
                                                description: |-
                                                  values is an array of string values. If the operator is In or NotIn,
                                                  the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                                  the values array must be empty. This array is replaced during a strategic
                                                  merge patch.
                                                items:
                                                  type: string
                                                type: array
                                                x-kubernetes-list-type: atomic
                                            required:
                                            - key
                                            - operator
                                            type: object
                                          type: array
                                          x-kubernetes-list-type: atomic
                                        matchLabels:
                                          additionalProperties:
                                            type: string
                                          description: |-
                                            matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                                            map is equivalent to an element of matchExpressions, whose key field is "key", the
                                            operator is "In", and the values array contains only "value". The requirements are ANDed.
                                          type: object
                                      type: object
                                      x-kubernetes-map-type: atomic
                                    namespaces:
                                      description: |-
                                        namespaces specifies a static list of namespace names that the term applies to.
                                        The term is applied to the union of the namespaces listed in this field
                                        and the ones selected by namespaceSelector.
                                        null or empty namespaces list and null namespaceSelector means "this pod's namespace".
                                      items:
                                        type: string
                                      type: array
                                      x-kubernetes-list-type: atomic
                                    topologyKey:
                                      description: |-
                                        This pod should be co-located (affinity) or not co-located (anti-affinity) with the pods matching
                                        the labelSelector in the specified namespaces, where co-located is defined as running on a node
                                        whose value of the label with key topologyKey matches that of any node on which any of the
                                        selected pods is running.
                                        Empty topologyKey is not allowed.
                                      type: string
                                  required:
                                  - topologyKey
                                  type: object
                                type: array
                                x-kubernetes-list-type: atomic
                            type: object
                          podAntiAffinity:
                            description: Describes pod anti-affinity scheduling rules
                              (e.g. avoid putting this pod in the same node, zone,
                              etc. as some other pod(s)).
                            properties:
                              preferredDuringSchedulingIgnoredDuringExecution:
                                description: |-
                                  The scheduler will prefer to schedule pods to nodes that satisfy
                                  the anti-affinity expressions specified by this field, but it may choose
                                  a node that violates one or more of the expressions. The node that is
                                  most preferred is the one with the greatest sum of weights, i.e.
                                  for each node that meets all of the scheduling requirements (resource
                                  request, requiredDuringScheduling anti-affinity expressions, etc.),
                                  compute a sum by iterating through the elements of this field and subtracting
                                  "weight" from the sum if the node has pods which matches the corresponding podAffinityTerm; the
                                  node(s) with the highest sum are the most preferred.
                                items:
                                  description: The weights of all of the matched WeightedPodAffinityTerm
                                    fields are added per-node to find the most preferred
                                    node(s)
                                  properties:
                                    podAffinityTerm:
                                      description: Required. A pod affinity term,
                                        associated with the corresponding weight.
                                      properties:
                                        labelSelector:
                                          description: |-
                                            A label query over a set of resources, in this case pods.
                                            If it's null, this PodAffinityTerm matches with no Pods.
                                          properties:
                                            matchExpressions:
                                              description: matchExpressions is a list
                                                of label selector requirements. The
                                                requirements are ANDed.
                                              items:
                                                description: |-
                                                  A label selector requirement is a selector that contains values, a key, and an operator that
                                                  relates the key and values.
                                                properties:
                                                  key:
                                                    description: key is the label
                                                      key that the selector applies
                                                      to.
                                                    type: string
                                                  operator:
                                                    description: |-
                                                      operator represents a key's relationship to a set of values.
                                                      Valid operators are In, NotIn, Exists and DoesNotExist.
                                                    type: string
                                                  values:
                                                    description: |-
                                                      values is an array of string values. If the operator is In or NotIn,
                                                      the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                                      the values array must be empty. This array is replaced during a strategic
                                                      merge patch.
                                                    items:
                                                      type: string
                                                    type: array
                                                    x-kubernetes-list-type: atomic
                                                required:
                                                - key
                                                - operator
                                                type: object
                                              type: array
                                              x-kubernetes-list-type: atomic
                                            matchLabels:
                                              additionalProperties:
                                                type: string
                                              description: |-
                                                matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                                                map is equivalent to an element of matchExpressions, whose key field is "key", the
                                                operator is "In", and the values array contains only "value". The requirements are ANDed.
                                              type: object
                                          type: object
                                          x-kubernetes-map-type: atomic
                                        matchLabelKeys:
                                          description: |-
                                            MatchLabelKeys is a set of pod label keys to select which pods will
                                            be taken into consideration. The keys are used to lookup values from the
                                            incoming pod labels, those key-value labels are merged with `labelSelector` as `key in (value)`
                                            to select the group of existing pods which pods will be taken into consideration
                                            for the incoming pod's pod (anti) affinity. Keys that don't exist in the incoming
                                            pod labels will be ignored. The default value is empty.
                                            The same key is forbidden to exist in both matchLabelKeys and labelSelector.
                                            Also, matchLabelKeys cannot be set when labelSelector isn't set.
                                          items:
                                            type: string
                                          type: array
                                          x-kubernetes-list-type: atomic
                                        mismatchLabelKeys:
                                          description: |-
                                            MismatchLabelKeys is a set of pod label keys to select which pods will
                                            be taken into consideration. The keys are used to lookup values from the
                                            incoming pod labels, those key-value labels are merged with `labelSelector` as `key notin (value)`
                                            to select the group of existing pods which pods will be taken into consideration
                                            for the incoming pod's pod (anti) affinity. Keys that don't exist in the incoming
                                            pod labels will be ignored. The default value is empty.
                                            The same key is forbidden to exist in both mismatchLabelKeys and labelSelector.
                                            Also, mismatchLabelKeys cannot be set when labelSelector isn't set.
                                          items:
                                            type: string
                                          type: array
                                          x-kubernetes-list-type: atomic
                                        namespaceSelector:
                                          description: |-
                                            A label query over the set of namespaces that the term applies to.
                                            The term is applied to the union of the namespaces selected by this field
                                            and the ones listed in the namespaces field.
                                            null selector and null or empty namespaces list means "this pod's namespace".
                                            An empty selector ({}) matches all namespaces.
                                          properties:
                                            matchExpressions:
                                              description: matchExpressions is a list
                                                of label selector requirements. The
                                                requirements are ANDed.
                                              items:
                                                description: |-
                                                  A label selector requirement is a selector that contains values, a key, and an operator that
                                                  relates the key and values.
                                                properties:
                                                  key:
                                                    description: key is the label
                                                      key that the selector applies
                                                      to.
                                                    type: string
                                                  operator:
                                                    description: |-
                                                      operator represents a key's relationship to a set of values.
                                                      Valid operators are In, NotIn, Exists and DoesNotExist.
                                                    type: string
                                                  values:
                                                    description: |-
                                                      values is an array of string values. If the operator is In or NotIn,
                                                      the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                                      the values array must be empty. This array is replaced during a strategic
                                                      merge patch.
                                                    items:
                                                      type: string
                                                    type: array
                                                    x-kubernetes-list-type: atomic
                                                required:
                                                - key
                                                - operator
                                                type: object
                                              type: array
                                              x-kubernetes-list-type: atomic
                                            matchLabels:
                                              additionalProperties:
                                                type: string
                                              description: |-
                                                matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                                                map is equivalent to an element of matchExpressions, whose key field is "key", the
                                                operator is "In", and the values array contains only "value". The requirements are ANDed.
                                              type: object
                                          type: object
                                          x-kubernetes-map-type: atomic
                                        namespaces:
                                          description: |-
                                            namespaces specifies a static list of namespace names that the term applies to.
                                            The term is applied to the union of the namespaces listed in this field
                                            and the ones selected by namespaceSelector.
                                            null or empty namespaces list and null namespaceSelector means "this pod's namespace".
                                          items:
                                            type: string
                                          type: array
                                          x-kubernetes-list-type: atomic
                                        topologyKey:
                                          description: |-
                                            This pod should be co-located (affinity) or not co-located (anti-affinity) with the pods matching
                                            the labelSelector in the specified namespaces, where co-located is defined as running on a node
                                            whose value of the label with key topologyKey matches that of any node on which any of the
                                            selected pods is running.
                                            Empty topologyKey is not allowed.
                                          type: string
                                      required:
                                      - topologyKey
                                      type: object
                                    weight:
                                      description: |-
                                        weight associated with matching the corresponding podAffinityTerm,
                                        in the range 1-100.
                                      format: int32
                                      maximum: 2147483647
                                      minimum: -2147483648
                                      type: integer
                                  required:
                                  - podAffinityTerm
                                  - weight
                                  type: object
                                type: array
                                x-kubernetes-list-type: atomic
                              requiredDuringSchedulingIgnoredDuringExecution:
                                description: |-
                                  If the anti-affinity requirements specified by this field are not met at
                                  scheduling time, the pod will not be scheduled onto the node.
                                  If the anti-affinity requirements specified by this field cease to be met
                                  at some point during pod execution (e.g. due to a pod label update), the
                                  system may or may not try to eventually evict the pod from its node.
                                  When there are multiple elements, the lists of nodes corresponding to each
                                  podAffinityTerm are intersected, i.e. all terms must be satisfied.
                                items:
                                  description: |-
                                    Defines a set of pods (namely those matching the labelSelector
                                    relative to the given namespace(s)) that this pod should be
                                    co-located (affinity) or not co-located (anti-affinity) with,
                                    where co-located is defined as running on a node whose value of
                                    the label with key <topologyKey> matches that of any node on which
                                    a pod of the set of pods is running
                                  properties:
                                    labelSelector:
                                      description: |-
                                        A label query over a set of resources, in this case pods.
                                        If it's null, this PodAffinityTerm matches with no Pods.
                                      properties:
                                        matchExpressions:
                                          description: matchExpressions is a list
                                            of label selector requirements. The requirements
                                            are ANDed.
                                          items:
                                            description: |-
                                              A label selector requirement is a selector that contains values, a key, and an operator that
                                              relates the key and values.
                                            properties:
                                              key:
                                                description: key is the label key
                                                  that the selector applies to.
                                                type: string
                                              operator:
                                                description: |-
                                                  operator represents a key's relationship to a set of values.
                                                  Valid operators are In, NotIn, Exists and DoesNotExist.
                                                type: string
                                              values:
                                                description: |-
                                                  values is an array of string values. If the operator is In or NotIn,
                                                  the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                                  the values array must be empty. This array is replaced during a strategic
                                                  merge patch.
                                                items:
                                                  type: string
                                                type: array
                                                x-kubernetes-list-type: atomic
                                            required:
                                            - key
                                            - operator
                                            type: object
                                          type: array
                                          x-kubernetes-list-type: atomic
                                        matchLabels:
                                          additionalProperties:
                                            type: string
                                          description: |-
                                            matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                                            map is equivalent to an element of matchExpressions, whose key field is "key", the
                                            operator is "In", and the values array contains only "value". The requirements are ANDed.
                                          type: object
                                      type: object
                                      x-kubernetes-map-type: atomic
                                    matchLabelKeys:
                                      description: |-
                                        MatchLabelKeys is a set of pod label keys to select which pods will
                                        be taken into consideration. The keys are used to lookup values from the
                                        incoming pod labels, those key-value labels are merged with `labelSelector` as `key in (value)`
                                        to select the group of existing pods which pods will be taken into consideration
                                        for the incoming pod's pod (anti) affinity. Keys that don't exist in the incoming
                                        pod labels will be ignored. The default value is empty.
                                        The same key is forbidden to exist in both matchLabelKeys and labelSelector.
                                        Also, matchLabelKeys cannot be set when labelSelector isn't set.
                                      items:
                                        type: string
                                      type: array
                                      x-kubernetes-list-type: atomic
                                    mismatchLabelKeys:
                                      description: |-
                                        MismatchLabelKeys is a set of pod label keys to select which pods will
                                        be taken into consideration. The keys are used to lookup values from the
                                        incoming pod labels, those key-value labels are merged with `labelSelector` as `key notin (value)`
                                        to select the group of existing pods which pods will be taken into consideration
                                        for the incoming pod's pod (anti) affinity. Keys that don't exist in the incoming
                                        pod labels will be ignored. The default value is empty.
                                        The same key is forbidden to exist in both mismatchLabelKeys and labelSelector.
                                        Also, mismatchLabelKeys cannot be set when labelSelector isn't set.
                                      items:
                                        type: string
                                      type: array
                                      x-kubernetes-list-type: atomic
                                    namespaceSelector:
                                      description: |-
                                        A label query over the set of namespaces that the term applies to.
                                        The term is applied to the union of the namespaces selected by this field
                                        and the ones listed in the namespaces field.
                                        null selector and null or empty namespaces list means "this pod's namespace".
                                        An empty selector ({}) matches all namespaces.
                                      properties:
                                        matchExpressions:
                                          description: matchExpressions is a list
                                            of label selector requirements. The requirements
                                            are ANDed.
                                          items:
                                            description: |-
                                              A label selector requirement is a selector that contains values, a key, and an operator that
                                              relates the key and values.
                                            properties:
                                              key:
                                                description: key is the label key
                                                  that the selector applies to.
                                                type: string
                                              operator:
                                                description: |-
                                                  operator represents a key's relationship to a set of values.
                                                  Valid operators are In, NotIn, Exists and DoesNotExist.
                                                type: string
                                              values:
                                                description: |-
                                                  values is an array of string values. If the operator is In or NotIn,
                                                  the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                                  the values array must be empty. This array is replaced during a strategic
                                                  merge patch.
                                                items:
                                                  type: string
                                                type: array
                                                x-kubernetes-list-type: atomic
                                            required:
                                            - key
                                            - operator
                                            type: object
                                          type: array
                                          x-kubernetes-list-type: atomic
                                        matchLabels:
                                          additionalProperties:
                                            type: string
                                          description: |-
                                            matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                                            map is equivalent to an element of matchExpressions, whose key field is "key", the
                                            operator is "In", and the values array contains only "value". The requirements are ANDed.
                                          type: object
                                      type: object
                                      x-kubernetes-map-type: atomic
                                    namespaces:
                                      description: |-
                                        namespaces specifies a static list of namespace names that the term applies to.
                                        The term is applied to the union of the namespaces listed in this field
                                        and the ones selected by namespaceSelector.
                                        null or empty namespaces list and null namespaceSelector means "this pod's namespace".
                                      items:
                                        type: string
                                      type: array
                                      x-kubernetes-list-type: atomic
                                    topologyKey:
                                      description: |-
                                        This pod should be co-located (affinity) or not co-located (anti-affinity) with the pods matching
                                        the labelSelector in the specified namespaces, where co-located is defined as running on a node
                                        whose value of the label with key topologyKey matches that of any node on which any of the
                                        selected pods is running.
                                        Empty topologyKey is not allowed.
                                      type: string
                                  required:
                                  - topologyKey
                                  type: object
                                type: array
                                x-kubernetes-list-type: atomic
                            type: object
                        type: object
                      annotations:
                        additionalProperties:
                          type: string
                        description: |-
                          Annotations are added to the object.
                          Keys under gatehouse.dev/ are reserved, and keys that select an AppArmor or seccomp profile are refused.
                        maxProperties: 64
                        type: object
                        x-kubernetes-validations:
                        - message: keys must be qualified names, such as example.com/team
                          rule: self.all(k, !format.qualifiedName().validate(k).hasValue())
                        - message: keys under gatehouse.dev/ are reserved
                          rule: self.all(k, !k.startsWith('gatehouse.dev/'))
                        - message: annotations may not choose an AppArmor or seccomp
                            profile
                          rule: self.all(k, !k.matches('[.]security[.](alpha|beta)[.]kubernetes[.]io/'))
                      drainSeconds:
                        description: DrainSeconds is how long a stopping pod waits
                          for requests in flight. It defaults to 30.
                        format: int32
                        maximum: 3600
                        minimum: 1
                        type: integer
                      envoyImage:
                        description: |-
                          EnvoyImage overrides the operator's default Envoy image.
                          Its repository must be listed in the operator's --allowed-envoy-repositories flag.
                        maxLength: 512
                        type: string
                      imagePullSecrets:
                        description: ImagePullSecrets name Secrets in this namespace
                          that hold registry credentials.
                        items:
                          description: |-
                            LocalObjectReference contains enough information to let you locate the
                            referenced object inside the same namespace.
                          properties:
                            name:
                              default: ""
                              description: |-
                                Name of the referent.
                                This field is effectively required, but due to backwards compatibility is
                                allowed to be empty. Instances of this type with an empty value here are
                                almost certainly wrong.
                                More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names
                              type: string
                          type: object
                          x-kubernetes-map-type: atomic
                        type: array
                        x-kubernetes-list-type: atomic
                      labels:
                        additionalProperties:
                          description: LabelValue is the value of a Kubernetes label.
                          maxLength: 63
                          pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$
                          type: string
                        description: Labels are added to the object. Keys under gatehouse.dev/
                          and the key app.kubernetes.io/managed-by are reserved.
                        maxProperties: 64
                        type: object
                        x-kubernetes-validations:
                        - message: keys must be qualified names, such as example.com/team
                          rule: self.all(k, !format.qualifiedName().validate(k).hasValue())
                        - message: keys under gatehouse.dev/ and app.kubernetes.io/managed-by
                            are reserved
                          rule: self.all(k, !k.startsWith('gatehouse.dev/') && k !=
                            'app.kubernetes.io/managed-by')
                      nodeSelector:
                        additionalProperties:
                          description: LabelValue is the value of a Kubernetes label.
                          maxLength: 63
                          pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$
                          type: string
                        description: NodeSelector limits the pods to nodes with these
                          labels.
                        maxProperties: 64
                        type: object
                      priorityClassName:
                        description: PriorityClassName is the priority class of the
                          pods. Names that start with "system-" are refused.
                        maxLength: 253
                        type: string
                        x-kubernetes-validations:
                        - message: the system- priority classes are reserved for the
                            Kubernetes cluster's own components
                          rule: '!self.startsWith(''system-'')'
                      resources:
                        description: Resources are the requests and limits of the
                          Envoy container.
                        properties:
                          limits:
                            description: |-
                              Limits are the most that the container may use.
                              By default there is no CPU limit, and the memory limit is 512Mi or the request, whichever is higher.
                              The CPU limit sets the number of Envoy's worker threads, and the memory limit configures its overload manager.
                            properties:
                              cpu:
                                anyOf:
                                - type: integer
                                - type: string
                                description: CPU is a number of cores, such as 2 or
                                  500m.
                                pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                x-kubernetes-int-or-string: true
                                x-kubernetes-validations:
                                - message: must be a number of cores, such as 2, "0.5"
                                    or 500m
                                  rule: 'type(self) == int ? self >= 0 && self <=
                                    9999 : self.matches(''^([0-9]{1,4}([.][0-9]{1,3})?|[0-9]{1,7}m)$'')'
                              memory:
                                anyOf:
                                - type: integer
                                - type: string
                                description: Memory is a number of bytes, such as
                                  256Mi or 1G.
                                pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                x-kubernetes-int-or-string: true
                                x-kubernetes-validations:
                                - message: must be a number of bytes, such as 256Mi
                                    or 1G
                                  rule: 'type(self) == int ? self >= 0 : self.matches(''^[0-9]{1,13}([.][0-9]{1,3})?([kMGT]|[KMGT]i)?$'')'
                            type: object
                          requests:
                            description: |-
                              Requests are the resources reserved for the container.
                              They default to 50m of CPU and 64Mi of memory, or to the limits if those are lower.
                            properties:
                              cpu:
                                anyOf:
                                - type: integer
                                - type: string
                                description: CPU is a number of cores, such as 2 or
                                  500m.
                                pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                x-kubernetes-int-or-string: true
                                x-kubernetes-validations:
                                - message: must be a number of cores, such as 2, "0.5"
                                    or 500m
                                  rule: 'type(self) == int ? self >= 0 && self <=
                                    9999 : self.matches(''^([0-9]{1,4}([.][0-9]{1,3})?|[0-9]{1,7}m)$'')'
                              memory:
                                anyOf:
                                - type: integer
                                - type: string
                                description: Memory is a number of bytes, such as
                                  256Mi or 1G.
                                pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                x-kubernetes-int-or-string: true
                                x-kubernetes-validations:
                                - message: must be a number of bytes, such as 256Mi
                                    or 1G
                                  rule: 'type(self) == int ? self >= 0 : self.matches(''^[0-9]{1,13}([.][0-9]{1,3})?([kMGT]|[KMGT]i)?$'')'
                            type: object
                        type: object
                      shutdownDelaySeconds:
                        description: |-
                          ShutdownDelaySeconds is how long a stopping pod stays ready and serves before it drains, so that a load balancer can stop
                          sending to it. It defaults to 120 if the Service has the type LoadBalancer when the pods are rolled out, and otherwise to 0.
                        format: int32
                        maximum: 3600
                        minimum: 0
                        type: integer
                      tolerations:
                        description: Tolerations let the pods run on tainted nodes.
                        items:
                          description: |-
                            The pod this Toleration is attached to tolerates any taint that matches
                            the triple <key,value,effect> using the matching operator <operator>.
                          properties:
                            effect:
                              description: |-
                                Effect indicates the taint effect to match. Empty means match all taint effects.
                                When specified, allowed values are NoSchedule, PreferNoSchedule and NoExecute.
                              type: string
                            key:
                              description: |-
                                Key is the taint key that the toleration applies to. Empty means match all taint keys.
                                If the key is empty, operator must be Exists; this combination means to match all values and all keys.
                              type: string
                            operator:
                              description: |-
                                Operator represents a key's relationship to the value.
                                Valid operators are Exists, Equal, Lt, and Gt. Defaults to Equal.
                                Exists is equivalent to wildcard for value, so that a pod can
                                tolerate all taints of a particular category.
                                Lt and Gt perform numeric comparisons (requires feature gate TaintTolerationComparisonOperators).
                              type: string
                            tolerationSeconds:
                              description: |-
                                TolerationSeconds represents the period of time the toleration (which must be
                                of effect NoExecute, otherwise this field is ignored) tolerates the taint. By default,
                                it is not set, which means tolerate the taint forever (do not evict). Zero and
                                negative values will be treated as 0 (evict immediately) by the system.
                              format: int64
                              type: integer
                            value:
                              description: |-
                                Value is the taint value the toleration matches to.
                                If the operator is Exists, the value should be empty, otherwise just a regular string.
                              type: string
                          type: object
                        type: array
                        x-kubernetes-list-type: atomic
                      topologySpreadConstraints:
                        description: |-
                          TopologySpreadConstraints replace the default, which prefers to spread the pods over nodes and zones.
                          A constraint without a labelSelector selects this instance's pods.
                        items:
                          description: TopologySpreadConstraint specifies how to spread
                            matching pods among the given topology.
                          properties:
                            labelSelector:
                              description: |-
                                LabelSelector is used to find matching pods.
                                Pods that match this label selector are counted to determine the number of pods
                                in their corresponding topology domain.
                              properties:
                                matchExpressions:
                                  description: matchExpressions is a list of label
                                    selector requirements. The requirements are ANDed.
                                  items:
                                    description: |-
                                      A label selector requirement is a selector that contains values, a key, and an operator that
                                      relates the key and values.
                                    properties:
                                      key:
                                        description: key is the label key that the
                                          selector applies to.
                                        type: string
                                      operator:
                                        description: |-
                                          operator represents a key's relationship to a set of values.
                                          Valid operators are In, NotIn, Exists and DoesNotExist.
                                        type: string
                                      values:
                                        description: |-
                                          values is an array of string values. If the operator is In or NotIn,
                                          the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                          the values array must be empty. This array is replaced during a strategic
                                          merge patch.
                                        items:
                                          type: string
                                        type: array
                                        x-kubernetes-list-type: atomic
                                    required:
                                    - key
                                    - operator
                                    type: object
                                  type: array
                                  x-kubernetes-list-type: atomic
                                matchLabels:
                                  additionalProperties:
                                    type: string
                                  description: |-
                                    matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                                    map is equivalent to an element of matchExpressions, whose key field is "key", the
                                    operator is "In", and the values array contains only "value". The requirements are ANDed.
                                  type: object
                              type: object
                              x-kubernetes-map-type: atomic
                            matchLabelKeys:
                              description: |-
                                MatchLabelKeys is a set of pod label keys to select the pods over which
                                spreading will be calculated. The keys are used to lookup values from the
                                incoming pod labels, those key-value labels are ANDed with labelSelector
                                to select the group of existing pods over which spreading will be calculated
                                for the incoming pod. The same key is forbidden to exist in both MatchLabelKeys and LabelSelector.
                                MatchLabelKeys cannot be set when LabelSelector isn't set.
                                Keys that don't exist in the incoming pod labels will
                                be ignored. A null or empty list means only match against labelSelector.

                                This is a beta field and requires the MatchLabelKeysInPodTopologySpread feature gate to be enabled (enabled by default).
                              items:
                                type: string
                              type: array
                              x-kubernetes-list-type: atomic
                            maxSkew:
                              description: |-
                                MaxSkew describes the degree to which pods may be unevenly distributed.
                                When `whenUnsatisfiable=DoNotSchedule`, it is the maximum permitted difference
                                between the number of matching pods in the target topology and the global minimum.
                                The global minimum is the minimum number of matching pods in an eligible domain
                                or zero if the number of eligible domains is less than MinDomains.
                                For example, in a 3-zone cluster, MaxSkew is set to 1, and pods with the same
                                labelSelector spread as 2/2/1:
                                In this case, the global minimum is 1.
                                | zone1 | zone2 | zone3 |
                                |  P P  |  P P  |   P   |
                                - if MaxSkew is 1, incoming pod can only be scheduled to zone3 to become 2/2/2;
                                scheduling it onto zone1(zone2) would make the ActualSkew(3-1) on zone1(zone2)
                                violate MaxSkew(1).
                                - if MaxSkew is 2, incoming pod can be scheduled onto any zone.
                                When `whenUnsatisfiable=ScheduleAnyway`, it is used to give higher precedence
                                to topologies that satisfy it.
                                It's a required field. Default value is 1 and 0 is not allowed.
                              format: int32
                              maximum: 2147483647
                              minimum: -2147483648
                              type: integer
                            minDomains:
                              description: |-
                                MinDomains indicates a minimum number of eligible domains.
                                When the number of eligible domains with matching topology keys is less than minDomains,
                                Pod Topology Spread treats "global minimum" as 0, and then the calculation of Skew is performed.
                                And when the number of eligible domains with matching topology keys equals or greater than minDomains,
                                this value has no effect on scheduling.
                                As a result, when the number of eligible domains is less than minDomains,
                                scheduler won't schedule more than maxSkew Pods to those domains.
                                If value is nil, the constraint behaves as if MinDomains is equal to 1.
                                Valid values are integers greater than 0.
                                When value is not nil, WhenUnsatisfiable must be DoNotSchedule.

                                For example, in a 3-zone cluster, MaxSkew is set to 2, MinDomains is set to 5 and pods with the same
                                labelSelector spread as 2/2/2:
                                | zone1 | zone2 | zone3 |
                                |  P P  |  P P  |  P P  |
                                The number of domains is less than 5(MinDomains), so "global minimum" is treated as 0.
                                In this situation, new pod with the same labelSelector cannot be scheduled,
                                because computed skew will be 3(3 - 0) if new Pod is scheduled to any of the three zones,
                                it will violate MaxSkew.
                              format: int32
                              maximum: 2147483647
                              minimum: -2147483648
                              type: integer
                            nodeAffinityPolicy:
                              description: |-
                                NodeAffinityPolicy indicates how we will treat Pod's nodeAffinity/nodeSelector
                                when calculating pod topology spread skew. Options are:
                                - Honor: only nodes matching nodeAffinity/nodeSelector are included in the calculations.
                                - Ignore: nodeAffinity/nodeSelector are ignored. All nodes are included in the calculations.

                                If this value is nil, the behavior is equivalent to the Honor policy.
                              type: string
                            nodeTaintsPolicy:
                              description: |-
                                NodeTaintsPolicy indicates how we will treat node taints when calculating
                                pod topology spread skew. Options are:
                                - Honor: nodes without taints, along with tainted nodes for which the incoming pod
                                has a toleration, are included.
                                - Ignore: node taints are ignored. All nodes are included.

                                If this value is nil, the behavior is equivalent to the Ignore policy.
                              type: string
                            topologyKey:
                              description: |-
                                TopologyKey is the key of node labels. Nodes that have a label with this key
                                and identical values are considered to be in the same topology.
                                We consider each <key, value> as a "bucket", and try to put balanced number
                                of pods into each bucket.
                                We define a domain as a particular instance of a topology.
                                Also, we define an eligible domain as a domain whose nodes meet the requirements of
                                nodeAffinityPolicy and nodeTaintsPolicy.
                                e.g. If TopologyKey is "kubernetes.io/hostname", each Node is a domain of that topology.
                                And, if TopologyKey is "topology.kubernetes.io/zone", each zone is a domain of that topology.
                                It's a required field.
                              type: string
                            whenUnsatisfiable:
                              description: |-
                                WhenUnsatisfiable indicates how to deal with a pod if it doesn't satisfy
                                the spread constraint.
                                - DoNotSchedule (default) tells the scheduler not to schedule it.
                                - ScheduleAnyway tells the scheduler to schedule the pod in any location,
                                  but giving higher precedence to topologies that would help reduce the
                                  skew.
                                A constraint is considered "Unsatisfiable" for an incoming pod
                                if and only if every possible node assignment for that pod would violate
                                "MaxSkew" on some topology.
                                For example, in a 3-zone cluster, MaxSkew is set to 1, and pods with the same
                                labelSelector spread as 3/1/1:
                                | zone1 | zone2 | zone3 |
                                | P P P |   P   |   P   |
                                If WhenUnsatisfiable is set to DoNotSchedule, incoming pod can only be scheduled
                                to zone2(zone3) to become 3/2/1(3/1/2) as ActualSkew(2-1) on zone2(zone3) satisfies
                                MaxSkew(1). In other words, the cluster can still be imbalanced, but scheduler
                                won't make it *more* imbalanced.
                                It's a required field.
                              type: string
                          required:
                          - maxSkew
                          - topologyKey
                          - whenUnsatisfiable
                          type: object
                        type: array
                        x-kubernetes-list-type: atomic
                    type: object
                  replicas:
                    description: Replicas is the number of proxies of a generated
                      instance. The namespace's limit on replicas applies.
                    format: int32
                    maximum: 2147483647
                    minimum: 0
                    type: integer
                  service:
                    description: Service has the fields of an instance's spec.service,
                      except nodePorts.
                    properties:
                      annotations:
                        additionalProperties:
                          type: string
                        description: |-
                          Annotations are added to the object.
                          Keys under gatehouse.dev/ are reserved, and keys that select an AppArmor or seccomp profile are refused.
                        maxProperties: 64
                        type: object
                        x-kubernetes-validations:
                        - message: keys must be qualified names, such as example.com/team
                          rule: self.all(k, !format.qualifiedName().validate(k).hasValue())
                        - message: keys under gatehouse.dev/ are reserved
                          rule: self.all(k, !k.startsWith('gatehouse.dev/'))
                        - message: annotations may not choose an AppArmor or seccomp
                            profile
                          rule: self.all(k, !k.matches('[.]security[.](alpha|beta)[.]kubernetes[.]io/'))
                      externalTrafficPolicy:
                        description: ExternalTrafficPolicy is set on the Service.
                          Local preserves the client's address and uses only nodes
                          that run a proxy.
                        enum:
                        - Cluster
                        - Local
                        type: string
                      ipFamilies:
                        description: |-
                          IPFamilies lists the IP families of the Service, with the primary family first.
                          Kubernetes does not allow changing the primary family. The proxies listen on the Service's families.
                        items:
                          description: |-
                            IPFamily represents the IP Family (IPv4 or IPv6). This type is used
                            to express the family of an IP expressed by a type (e.g. service.spec.ipFamilies).
                          enum:
                          - IPv4
                          - IPv6
                          type: string
                        maxItems: 2
                        type: array
                        x-kubernetes-list-type: atomic
                      ipFamilyPolicy:
                        description: IPFamilyPolicy selects whether the Service has
                          one IP family or both.
                        enum:
                        - SingleStack
                        - PreferDualStack
                        - RequireDualStack
                        type: string
                      labels:
                        additionalProperties:
                          description: LabelValue is the value of a Kubernetes label.
                          maxLength: 63
                          pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$
                          type: string
                        description: Labels are added to the object. Keys under gatehouse.dev/
                          and the key app.kubernetes.io/managed-by are reserved.
                        maxProperties: 64
                        type: object
                        x-kubernetes-validations:
                        - message: keys must be qualified names, such as example.com/team
                          rule: self.all(k, !format.qualifiedName().validate(k).hasValue())
                        - message: keys under gatehouse.dev/ and app.kubernetes.io/managed-by
                            are reserved
                          rule: self.all(k, !k.startsWith('gatehouse.dev/') && k !=
                            'app.kubernetes.io/managed-by')
                      loadBalancerClass:
                        description: LoadBalancerClass selects the load balancer implementation.
                          Kubernetes does not allow changing it while the type is
                          LoadBalancer.
                        maxLength: 317
                        type: string
                      loadBalancerSourceRanges:
                        description: LoadBalancerSourceRanges limits the load balancer
                          to clients in these CIDR ranges.
                        items:
                          maxLength: 49
                          type: string
                          x-kubernetes-validations:
                          - message: must be a CIDR range, such as 192.0.2.0/24
                            rule: isCIDR(self)
                        maxItems: 128
                        type: array
                        x-kubernetes-list-type: atomic
                      nodePorts:
                        description: |-
                          NodePorts choose the node ports of some of the Service's ports. Kubernetes allocates the others.
                          An entry for a port that the Service does not have waits for its listener.
                        items:
                          description: NodePort is the node port of one port of the
                            Service.
                          properties:
                            nodePort:
                              description: NodePort is the port on every node. It
                                must be free, and within the Kubernetes cluster's
                                range.
                              format: int32
                              maximum: 65535
                              minimum: 1
                              type: integer
                            port:
                              description: Port is the port of the Service, which
                                is also that of the listener.
                              format: int32
                              maximum: 65535
                              minimum: 1
                              type: integer
                            protocol:
                              default: TCP
                              description: Protocol is the protocol of that port.
                              enum:
                              - TCP
                              - UDP
                              type: string
                          required:
                          - nodePort
                          - port
                          type: object
                        maxItems: 64
                        type: array
                        x-kubernetes-list-map-keys:
                        - port
                        - protocol
                        x-kubernetes-list-type: map
                      type:
                        description: Type is the type of the Service. It defaults
                          to ClusterIP.
                        enum:
                        - ClusterIP
                        - NodePort
                        - LoadBalancer
                        type: string
                    type: object
                    x-kubernetes-validations:
                    - message: a class cannot give nodePorts, because no two Services
                        can share one
                      rule: '!has(self.nodePorts)'
                    - message: loadBalancerClass and loadBalancerSourceRanges need
                        type LoadBalancer
                      rule: '!(has(self.loadBalancerClass) || has(self.loadBalancerSourceRanges))
                        || (has(self.type) && self.type == ''LoadBalancer'')'
                    - message: externalTrafficPolicy needs type NodePort or LoadBalancer
                      rule: '!has(self.externalTrafficPolicy) || (has(self.type) &&
                        self.type != ''ClusterIP'')'
                    - message: nodePorts needs type NodePort or LoadBalancer
                      rule: '!has(self.nodePorts) || (has(self.type) && self.type
                        != ''ClusterIP'')'
                type: object
              policy:
                description: |-
                  Policy has the sections of a TrafficPolicy, without targets. A Gateway's own policies replace a section,
                  except that the access rules always apply. With an access rule, exemptPaths and clientAddress cannot be replaced either.
                properties:
                  accessLog:
                    description: |-
                      AccessLog selects the fields and entries of the access log, or turns it off.
                      It applies to one listener, or to all the listeners of an HTTP port.
                    properties:
                      disabled:
                        description: Disabled turns the access log off.
                        type: boolean
                      fields:
                        description: Fields replaces the default fields. Every entry
                          has the field time.
                        items:
                          description: AccessLogField is the name of a field in the
                            access log.
                          enum:
                          - time
                          - client
                          - server_name
                          - backend
                          - endpoint
                          - flags
                          - bytes_received
                          - bytes_sent
                          - duration_ms
                          - protocol
                          - method
                          - host
                          - path
                          - user_agent
                          - request_id
                          - route
                          - status
                          - details
                          - query
                          - attempts
                          - backend_ms
                          - forwarded_for
                          - grpc_status
                          - trace_id
                          - tls_version
                          - tls_cipher
                          - client_subject
                          type: string
                        maxItems: 32
                        minItems: 1
                        type: array
                        x-kubernetes-list-type: set
                      filter:
                        description: Filter limits the log to some requests.
                        properties:
                          excludePaths:
                            description: ExcludePaths leaves out the requests for
                              exactly these paths, such as those of health checks.
                            items:
                              description: Path is an absolute URL path without a
                                query.
                              maxLength: 1024
                              pattern: ^/[-A-Za-z0-9/._~]*$
                              type: string
                            maxItems: 16
                            type: array
                            x-kubernetes-list-type: set
                          minDuration:
                            description: MinDuration selects requests and connections
                              that took at least this long.
                            maxLength: 14
                            pattern: ^([1-9][0-9]{0,4}(h|m|s|ms)){1,2}$
                            type: string
                          minStatus:
                            description: MinStatus selects requests with at least
                              this status or with no response, and TCP or TLS connections
                              that failed.
                            format: int32
                            maximum: 599
                            minimum: 200
                            type: integer
                        type: object
                      requestHeaders:
                        description: RequestHeaders adds a field for each of these
                          headers. X-Tenant gives the field request_x_tenant.
                        items:
                          description: HeaderName is the name of an HTTP header.
                          maxLength: 128
                          pattern: ^[A-Za-z0-9][-A-Za-z0-9]*$
                          type: string
                          x-kubernetes-validations:
                          - message: may not be Host, Content-Length or Transfer-Encoding
                            rule: '!(self.lowerAscii() in [''host'', ''content-length'',
                              ''transfer-encoding''])'
                        maxItems: 16
                        type: array
                        x-kubernetes-list-type: set
                      responseHeaders:
                        description: ResponseHeaders adds a field for each of these
                          headers. Content-Type gives the field response_content_type.
                        items:
                          description: HeaderName is the name of an HTTP header.
                          maxLength: 128
                          pattern: ^[A-Za-z0-9][-A-Za-z0-9]*$
                          type: string
                          x-kubernetes-validations:
                          - message: may not be Host, Content-Length or Transfer-Encoding
                            rule: '!(self.lowerAscii() in [''host'', ''content-length'',
                              ''transfer-encoding''])'
                        maxItems: 16
                        type: array
                        x-kubernetes-list-type: set
                    type: object
                    x-kubernetes-validations:
                    - message: disabled excludes the other fields
                      rule: '!has(self.disabled) || !self.disabled || !(has(self.fields)
                        || has(self.requestHeaders) || has(self.responseHeaders) ||
                        has(self.filter))'
                  addressRules:
                    description: AddressRules allow or deny clients by IP address.
                      A denied HTTP request gets 403, and a denied TLS or TCP connection
                      is closed.
                    properties:
                      allow:
                        description: Allow lists IP addresses and CIDR ranges. If
                          it is set, all other clients are denied.
                        items:
                          description: AddressRange is an IP address or a CIDR range.
                          maxLength: 49
                          type: string
                          x-kubernetes-validations:
                          - message: must be an IP address or a CIDR range, such as
                              192.0.2.0/24
                            rule: isCIDR(self) || isIP(self)
                        maxItems: 1024
                        minItems: 1
                        type: array
                        x-kubernetes-list-type: atomic
                      deny:
                        description: Deny lists IP addresses and CIDR ranges that
                          are denied, even if allow includes them.
                        items:
                          description: AddressRange is an IP address or a CIDR range.
                          maxLength: 49
                          type: string
                          x-kubernetes-validations:
                          - message: must be an IP address or a CIDR range, such as
                              192.0.2.0/24
                            rule: isCIDR(self) || isIP(self)
                        maxItems: 1024
                        minItems: 1
                        type: array
                        x-kubernetes-list-type: atomic
                    type: object
                    x-kubernetes-validations:
                    - message: give allow, deny or both
                      rule: has(self.allow) || has(self.deny)
                  apiKey:
                    description: APIKey requires an API key that is stored in a Secret.
                      A request without a known key gets 401.
                    properties:
                      clientHeader:
                        description: ClientHeader is a request header in which the
                          backend receives the client's name.
                        maxLength: 128
                        pattern: ^[A-Za-z0-9][-A-Za-z0-9]*$
                        type: string
                        x-kubernetes-validations:
                        - message: may not be Host, Content-Length or Transfer-Encoding
                          rule: '!(self.lowerAscii() in [''host'', ''content-length'',
                            ''transfer-encoding''])'
                      header:
                        default: X-API-Key
                        description: Header is the request header that carries the
                          API key. It is not forwarded to the backend.
                        maxLength: 128
                        pattern: ^[A-Za-z0-9][-A-Za-z0-9]*$
                        type: string
                        x-kubernetes-validations:
                        - message: may not be Host, Content-Length or Transfer-Encoding
                          rule: '!(self.lowerAscii() in [''host'', ''content-length'',
                            ''transfer-encoding''])'
                      secretRef:
                        description: SecretRef names a Secret with one entry for each
                          client. The entry's name is the client's name, and its value
                          is the API key.
                        properties:
                          name:
                            description: Name is the name of the Secret.
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                            type: string
                        required:
                        - name
                        type: object
                    required:
                    - secretRef
                    type: object
                  backendTLS:
                    description: |-
                      BackendTLS makes the proxies use TLS towards backends that have self-signed certificates.
                      It does not apply to a Service port that has a BackendTLSPolicy, or to TLS that is passed through.
                    properties:
                      hostname:
                        description: Hostname is the server name (SNI) that the proxies
                          send. It defaults to the Service's DNS name.
                        maxLength: 253
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                        type: string
                      insecureSkipVerify:
                        description: |-
                          InsecureSkipVerify accepts any certificate, so anyone who can intercept the connection can read and change the traffic.
                          The policy then has the condition gatehouse.dev/InsecureBackendTLS.
                        type: boolean
                      pinnedCertificates:
                        description: |-
                          PinnedCertificates are the SHA-256 fingerprints of the certificates that a backend may present, in hexadecimal.
                          The names and dates of such a certificate are not checked.
                        items:
                          maxLength: 95
                          pattern: ^([0-9A-Fa-f]{2}:?){31}[0-9A-Fa-f]{2}$
                          type: string
                        maxItems: 16
                        minItems: 1
                        type: array
                        x-kubernetes-list-type: atomic
                    type: object
                    x-kubernetes-validations:
                    - message: 'give either pinnedCertificates or insecureSkipVerify:
                        true'
                      rule: has(self.pinnedCertificates) != (has(self.insecureSkipVerify)
                        && self.insecureSkipVerify)
                  basicAuth:
                    description: BasicAuth requires a user name and password that
                      are stored in a Secret. A request without them gets 401.
                    properties:
                      realm:
                        description: Realm names the protected area, within which
                          a browser asks for the password only once. It defaults to
                          Restricted.
                        maxLength: 128
                        pattern: ^[ !#-\[\]-~]*$
                        type: string
                      secretRef:
                        description: |-
                          SecretRef names a Secret whose entry .htpasswd, or else auth, has the format that htpasswd writes.
                          The hashes may be bcrypt, apr1, MD5-crypt, SHA-crypt or SHA-1.
                        properties:
                          name:
                            description: Name is the name of the Secret.
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                            type: string
                        required:
                        - name
                        type: object
                      userHeader:
                        description: UserHeader is a request header in which the backend
                          receives the user name.
                        maxLength: 128
                        pattern: ^[A-Za-z0-9][-A-Za-z0-9]*$
                        type: string
                        x-kubernetes-validations:
                        - message: may not be Host, Content-Length or Transfer-Encoding
                          rule: '!(self.lowerAscii() in [''host'', ''content-length'',
                            ''transfer-encoding''])'
                    required:
                    - secretRef
                    type: object
                  circuitBreaker:
                    description: CircuitBreaker limits the load that each proxy puts
                      on each backend. A request beyond a limit gets 503.
                    properties:
                      maxConnections:
                        description: MaxConnections is the maximum number of connections
                          to the backend. It defaults to 50,000.
                        format: int32
                        maximum: 2147483647
                        minimum: 1
                        type: integer
                      maxPendingRequests:
                        description: MaxPendingRequests is the maximum number of requests
                          that wait for a connection. It defaults to 50,000.
                        format: int32
                        maximum: 2147483647
                        minimum: 1
                        type: integer
                      maxRequests:
                        description: MaxRequests is the maximum number of requests
                          in flight. It defaults to 50,000.
                        format: int32
                        maximum: 2147483647
                        minimum: 1
                        type: integer
                    type: object
                  clientAddress:
                    description: |-
                      ClientAddress configures how the proxies find the client's address behind a load balancer. It applies to the listener's whole port.
                      It is safe only if clients cannot bypass the load balancer.
                    properties:
                      proxyProtocol:
                        description: ProxyProtocol requires a PROXY protocol header,
                          version 1 or 2, on every connection.
                        type: boolean
                      trustedHops:
                        description: TrustedHops is the number of load balancers in
                          front of the Gateway that append to X-Forwarded-For.
                        format: int32
                        maximum: 16
                        minimum: 0
                        type: integer
                      trustedRanges:
                        description: |-
                          TrustedRanges are the addresses of the load balancers. Only connections from them may describe the client in headers.
                          Without trustedHops, the client is the last entry of X-Forwarded-For that is outside these ranges.
                        items:
                          description: AddressRange is an IP address or a CIDR range.
                          maxLength: 49
                          type: string
                          x-kubernetes-validations:
                          - message: must be an IP address or a CIDR range, such as
                              192.0.2.0/24
                            rule: isCIDR(self) || isIP(self)
                        maxItems: 256
                        minItems: 1
                        type: array
                        x-kubernetes-list-type: atomic
                    type: object
                  compression:
                    description: Compression compresses responses that have a text
                      content type.
                    properties:
                      encodings:
                        default:
                        - gzip
                        - br
                        - zstd
                        description: Encodings lists the encodings that the proxies
                          offer. An empty list turns off compression that a less specific
                          policy turned on.
                        items:
                          enum:
                          - gzip
                          - br
                          - zstd
                          type: string
                        maxItems: 3
                        type: array
                        x-kubernetes-list-type: set
                    type: object
                  directResponse:
                    description: DirectResponse answers every request in place of
                      the backends and redirects. Access policies and rate limits
                      still apply.
                    properties:
                      body:
                        description: Body is sent literally.
                        maxLength: 32768
                        minLength: 1
                        type: string
                      contentType:
                        description: ContentType is the type of the body. It defaults
                          to text/plain; charset=utf-8.
                        maxLength: 255
                        pattern: ^[-A-Za-z0-9.+]+/[-A-Za-z0-9.+]+(;[ -~]*)?$
                        type: string
                      status:
                        description: Status is the response's status code.
                        format: int32
                        maximum: 599
                        minimum: 200
                        type: integer
                    required:
                    - status
                    type: object
                    x-kubernetes-validations:
                    - message: a response with status 204, 205 or 304 cannot have
                        a body
                      rule: '!has(self.body) || !(self.status in [204, 205, 304])'
                  errorPages:
                    description: ErrorPages replace the bodies of error responses,
                      both of backends and of the proxies.
                    items:
                      description: ErrorPage replaces the body of responses with certain
                        statuses. They keep their status and their other headers.
                      properties:
                        backendRef:
                          description: |-
                            BackendRef is a Service that the page is fetched from for each error.
                            Unless it responds with 200 within 2 seconds, the client gets the original response.
                          properties:
                            name:
                              description: Name is the name of the Service.
                              maxLength: 253
                              pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                              type: string
                            namespace:
                              description: Namespace defaults to that of the policy.
                                Another namespace must allow the reference with a
                                ReferenceGrant.
                              maxLength: 63
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                              type: string
                            port:
                              description: Port is the Service's port, not its targetPort.
                              format: int32
                              maximum: 65535
                              minimum: 1
                              type: integer
                          required:
                          - name
                          - port
                          type: object
                        body:
                          description: Body is the page. It is sent literally.
                          maxLength: 32768
                          minLength: 1
                          type: string
                        contentType:
                          description: ContentType is the type of the body. It defaults
                            to text/html; charset=utf-8.
                          maxLength: 255
                          pattern: ^[-A-Za-z0-9.+]+/[-A-Za-z0-9.+]+(;[ -~]*)?$
                          type: string
                        path:
                          description: Path is the path to fetch from backendRef.
                            It defaults to /.
                          maxLength: 1024
                          pattern: ^/[-A-Za-z0-9/._~]*$
                          type: string
                        statuses:
                          description: Statuses lists the status codes whose responses
                            get this page. If several pages list a code, the first
                            is used.
                          items:
                            format: int32
                            maximum: 599
                            minimum: 400
                            type: integer
                          maxItems: 32
                          minItems: 1
                          type: array
                          x-kubernetes-list-type: set
                      required:
                      - statuses
                      type: object
                      x-kubernetes-validations:
                      - message: give either body or backendRef
                        rule: has(self.body) != has(self.backendRef)
                      - message: contentType goes with body, and path with backendRef
                        rule: 'has(self.body) ? !has(self.path) : !has(self.contentType)'
                    maxItems: 8
                    minItems: 1
                    type: array
                    x-kubernetes-list-type: atomic
                  exclusiveHostnames:
                    description: |-
                      ExclusiveHostnames reserves each host name for the namespace that claimed it first.
                      Routes and ListenerSets of other tenants cannot serve that name. By default, namespaces can share a host name.
                    type: boolean
                  exemptPaths:
                    description: |-
                      ExemptPaths are path prefixes to which the authentication, the address rules and the httpsRedirect of a Gateway or a listener
                      do not apply. The policies of routes still do.
                    items:
                      description: Path is an absolute URL path without a query.
                      maxLength: 1024
                      pattern: ^/[-A-Za-z0-9/._~]*$
                      type: string
                    maxItems: 16
                    minItems: 1
                    type: array
                    x-kubernetes-list-type: atomic
                  externalAuth:
                    description: |-
                      ExternalAuth asks an authorization service whether to allow each request.
                      If the service denies it, the client gets the service's response. If the service does not respond, the client gets 503.
                    properties:
                      allowStatuses:
                        description: AllowStatuses are the statuses with which the
                          authorization service allows a request. The default is 200
                          alone.
                        items:
                          format: int32
                          maximum: 299
                          minimum: 200
                          type: integer
                        maxItems: 16
                        minItems: 1
                        type: array
                        x-kubernetes-list-type: atomic
                      backendHeaders:
                        description: |-
                          BackendHeaders are copied from the authorization service's response into an allowed request.
                          Headers of these names that the client sent are removed.
                        items:
                          description: HeaderName is the name of an HTTP header.
                          maxLength: 128
                          pattern: ^[A-Za-z0-9][-A-Za-z0-9]*$
                          type: string
                          x-kubernetes-validations:
                          - message: may not be Host, Content-Length or Transfer-Encoding
                            rule: '!(self.lowerAscii() in [''host'', ''content-length'',
                              ''transfer-encoding''])'
                        maxItems: 32
                        type: array
                        x-kubernetes-list-type: atomic
                      backendRef:
                        description: BackendRef identifies the authorization service.
                        properties:
                          name:
                            description: Name is the name of the Service.
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                            type: string
                          namespace:
                            description: Namespace defaults to that of the policy.
                              Another namespace must allow the reference with a ReferenceGrant.
                            maxLength: 63
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                            type: string
                          port:
                            description: Port is the Service's port, not its targetPort.
                            format: int32
                            maximum: 65535
                            minimum: 1
                            type: integer
                        required:
                        - name
                        - port
                        type: object
                      clientHeaders:
                        description: ClientHeaders are copied from the authorization
                          service's response into the response to an allowed request,
                          such as Set-Cookie.
                        items:
                          description: HeaderName is the name of an HTTP header.
                          maxLength: 128
                          pattern: ^[A-Za-z0-9][-A-Za-z0-9]*$
                          type: string
                          x-kubernetes-validations:
                          - message: may not be Host, Content-Length or Transfer-Encoding
                            rule: '!(self.lowerAscii() in [''host'', ''content-length'',
                              ''transfer-encoding''])'
                        maxItems: 32
                        type: array
                        x-kubernetes-list-type: atomic
                      path:
                        description: Path replaces the path and the query that are
                          sent to the authorization service, such as /oauth2/auth.
                        maxLength: 1024
                        pattern: ^/([-A-Za-z0-9/._~!$&'()*+,;=:@?]|%[0-9A-Fa-f]{2})*$
                        type: string
                      pathPrefix:
                        description: PathPrefix is prepended to the path that is sent
                          to the authorization service.
                        maxLength: 1024
                        pattern: ^/[-A-Za-z0-9/._~]*$
                        type: string
                      protocol:
                        default: HTTP
                        description: |-
                          Protocol is the protocol of the authorization service.
                          With HTTP, the proxy sends the request's method and path, and the response's status decides.
                          With GRPC, it calls envoy.service.auth.v3.Authorization.
                        enum:
                        - HTTP
                        - GRPC
                        type: string
                      requestHeaders:
                        description: |-
                          RequestHeaders are sent to the authorization service. It always gets Host, Authorization, X-Forwarded-For, X-Forwarded-Host,
                          X-Forwarded-Method, X-Forwarded-Proto and X-Forwarded-Uri, and it gets Cookie if signInURL is set.
                        items:
                          description: HeaderName is the name of an HTTP header.
                          maxLength: 128
                          pattern: ^[A-Za-z0-9][-A-Za-z0-9]*$
                          type: string
                          x-kubernetes-validations:
                          - message: may not be Host, Content-Length or Transfer-Encoding
                            rule: '!(self.lowerAscii() in [''host'', ''content-length'',
                              ''transfer-encoding''])'
                        maxItems: 32
                        type: array
                        x-kubernetes-list-type: atomic
                      signInURL:
                        description: |-
                          SignInURL is the URL or path to which a client is redirected if the authorization service responds with 401.
                          The requested URL is added in the query parameter rd, or at the end if SignInURL ends with an equals sign.
                          A request that has an Authorization header is not redirected.
                        maxLength: 2048
                        pattern: ^(https?://[-A-Za-z0-9.:\[\]]+|/)([-A-Za-z0-9/._~!$&'()*+,;=:@?]|%[0-9A-Fa-f]{2})*$
                        type: string
                      timeout:
                        default: 2s
                        description: Timeout is how long the proxy waits for the authorization
                          service.
                        maxLength: 14
                        pattern: ^([1-9][0-9]{0,4}(h|m|s|ms)){1,2}$
                        type: string
                    required:
                    - backendRef
                    type: object
                    x-kubernetes-validations:
                    - message: pathPrefix and requestHeaders need protocol HTTP
                      rule: self.protocol == 'HTTP' || !(has(self.pathPrefix) || has(self.requestHeaders))
                    - message: path needs protocol HTTP
                      rule: '!has(self.path) || self.protocol == ''HTTP'''
                    - message: allowStatuses needs protocol HTTP
                      rule: '!has(self.allowStatuses) || self.protocol == ''HTTP'''
                    - message: clientHeaders needs protocol HTTP
                      rule: '!has(self.clientHeaders) || self.protocol == ''HTTP'''
                    - message: signInURL needs protocol HTTP
                      rule: '!has(self.signInURL) || self.protocol == ''HTTP'''
                    - message: give either path or pathPrefix
                      rule: '!has(self.path) || !has(self.pathPrefix)'
                  headers:
                    description: Headers changes the headers of all requests and responses
                      of a Gateway or a listener.
                    properties:
                      request:
                        description: Request changes requests before they are forwarded.
                        properties:
                          add:
                            description: Add adds headers, and keeps those of the
                              same name.
                            items:
                              description: Header is an HTTP header.
                              properties:
                                name:
                                  description: Name is the header's name.
                                  maxLength: 128
                                  pattern: ^[A-Za-z0-9][-A-Za-z0-9]*$
                                  type: string
                                  x-kubernetes-validations:
                                  - message: may not be Host, Content-Length or Transfer-Encoding
                                    rule: '!(self.lowerAscii() in [''host'', ''content-length'',
                                      ''transfer-encoding''])'
                                value:
                                  description: Value is sent literally.
                                  maxLength: 4096
                                  minLength: 1
                                  pattern: ^[^\x00-\x08\x0a-\x1f\x7f]*$
                                  type: string
                              required:
                              - name
                              - value
                              type: object
                            maxItems: 16
                            type: array
                            x-kubernetes-list-map-keys:
                            - name
                            x-kubernetes-list-type: map
                          remove:
                            description: Remove removes the named headers.
                            items:
                              description: HeaderName is the name of an HTTP header.
                              maxLength: 128
                              pattern: ^[A-Za-z0-9][-A-Za-z0-9]*$
                              type: string
                              x-kubernetes-validations:
                              - message: may not be Host, Content-Length or Transfer-Encoding
                                rule: '!(self.lowerAscii() in [''host'', ''content-length'',
                                  ''transfer-encoding''])'
                            maxItems: 16
                            type: array
                            x-kubernetes-list-type: set
                          set:
                            description: Set adds headers, and replaces those of the
                              same name.
                            items:
                              description: Header is an HTTP header.
                              properties:
                                name:
                                  description: Name is the header's name.
                                  maxLength: 128
                                  pattern: ^[A-Za-z0-9][-A-Za-z0-9]*$
                                  type: string
                                  x-kubernetes-validations:
                                  - message: may not be Host, Content-Length or Transfer-Encoding
                                    rule: '!(self.lowerAscii() in [''host'', ''content-length'',
                                      ''transfer-encoding''])'
                                value:
                                  description: Value is sent literally.
                                  maxLength: 4096
                                  minLength: 1
                                  pattern: ^[^\x00-\x08\x0a-\x1f\x7f]*$
                                  type: string
                              required:
                              - name
                              - value
                              type: object
                            maxItems: 16
                            type: array
                            x-kubernetes-list-map-keys:
                            - name
                            x-kubernetes-list-type: map
                        type: object
                      response:
                        description: Response changes responses, including those that
                          the proxies generate.
                        properties:
                          add:
                            description: Add adds headers, and keeps those of the
                              same name.
                            items:
                              description: Header is an HTTP header.
                              properties:
                                name:
                                  description: Name is the header's name.
                                  maxLength: 128
                                  pattern: ^[A-Za-z0-9][-A-Za-z0-9]*$
                                  type: string
                                  x-kubernetes-validations:
                                  - message: may not be Host, Content-Length or Transfer-Encoding
                                    rule: '!(self.lowerAscii() in [''host'', ''content-length'',
                                      ''transfer-encoding''])'
                                value:
                                  description: Value is sent literally.
                                  maxLength: 4096
                                  minLength: 1
                                  pattern: ^[^\x00-\x08\x0a-\x1f\x7f]*$
                                  type: string
                              required:
                              - name
                              - value
                              type: object
                            maxItems: 16
                            type: array
                            x-kubernetes-list-map-keys:
                            - name
                            x-kubernetes-list-type: map
                          remove:
                            description: Remove removes the named headers.
                            items:
                              description: HeaderName is the name of an HTTP header.
                              maxLength: 128
                              pattern: ^[A-Za-z0-9][-A-Za-z0-9]*$
                              type: string
                              x-kubernetes-validations:
                              - message: may not be Host, Content-Length or Transfer-Encoding
                                rule: '!(self.lowerAscii() in [''host'', ''content-length'',
                                  ''transfer-encoding''])'
                            maxItems: 16
                            type: array
                            x-kubernetes-list-type: set
                          set:
                            description: Set adds headers, and replaces those of the
                              same name.
                            items:
                              description: Header is an HTTP header.
                              properties:
                                name:
                                  description: Name is the header's name.
                                  maxLength: 128
                                  pattern: ^[A-Za-z0-9][-A-Za-z0-9]*$
                                  type: string
                                  x-kubernetes-validations:
                                  - message: may not be Host, Content-Length or Transfer-Encoding
                                    rule: '!(self.lowerAscii() in [''host'', ''content-length'',
                                      ''transfer-encoding''])'
                                value:
                                  description: Value is sent literally.
                                  maxLength: 4096
                                  minLength: 1
                                  pattern: ^[^\x00-\x08\x0a-\x1f\x7f]*$
                                  type: string
                              required:
                              - name
                              - value
                              type: object
                            maxItems: 16
                            type: array
                            x-kubernetes-list-map-keys:
                            - name
                            x-kubernetes-list-type: map
                        type: object
                    type: object
                  healthCheck:
                    description: HealthCheck makes each proxy probe each endpoint,
                      and avoid the endpoints that fail.
                    properties:
                      healthyThreshold:
                        default: 1
                        description: HealthyThreshold is the number of probes that
                          must pass before an unhealthy endpoint receives traffic
                          again.
                        format: int32
                        maximum: 2147483647
                        minimum: 1
                        type: integer
                      interval:
                        default: 5s
                        description: Interval is the time between two probes of one
                          endpoint. It must be at least 100ms.
                        maxLength: 14
                        pattern: ^([1-9][0-9]{0,4}(h|m|s|ms)){1,2}$
                        type: string
                        x-kubernetes-validations:
                        - message: must be at least 100ms
                          rule: duration(self) >= duration('100ms')
                      path:
                        description: Path is the path of an HTTP GET probe, which
                          must return 2xx. If it is not set, the probe only opens
                          a connection.
                        maxLength: 1024
                        pattern: ^/[-A-Za-z0-9/._~]*$
                        type: string
                      timeout:
                        default: 1s
                        description: |-
                          Timeout is how long a probe waits for a response.
                          It can be at most 3s, because a proxy that starts without the operator may wait for the first probes before it becomes ready.
                        maxLength: 14
                        pattern: ^([1-9][0-9]{0,4}(h|m|s|ms)){1,2}$
                        type: string
                        x-kubernetes-validations:
                        - message: must be at most 3s
                          rule: duration(self) <= duration('3s')
                      unhealthyThreshold:
                        default: 2
                        description: |-
                          UnhealthyThreshold is the number of consecutive unanswered probes that makes an endpoint unhealthy.
                          A response with a wrong status makes it unhealthy immediately.
                        format: int32
                        maximum: 2147483647
                        minimum: 1
                        type: integer
                    type: object
                  http:
                    description: HTTP says how strictly requests are treated. It applies
                      to an HTTPS listener, or to all the listeners of an HTTP port.
                    properties:
                      escapedSlashes:
                        default: Redirect
                        description: |-
                          EscapedSlashes says what happens to a path with %2F or %5C.
                          Redirect sends the client to the unescaped path, Keep forwards the path as it is, and Reject responds with 400.
                        enum:
                        - Redirect
                        - Keep
                        - Reject
                        type: string
                      mergeSlashes:
                        default: true
                        description: MergeSlashes replaces repeated slashes in a path
                          with one.
                        type: boolean
                      underscoreHeaders:
                        default: Reject
                        description: |-
                          UnderscoreHeaders says what happens to a request header with an underscore in its name.
                          Reject responds with 400, Drop removes the header, and Allow forwards it.
                        enum:
                        - Reject
                        - Drop
                        - Allow
                        type: string
                      upgrades:
                        description: Upgrades lists the protocols besides WebSocket
                          that a client may upgrade to, such as SPDY/3.1. Other offers
                          are ignored.
                        items:
                          description: UpgradeProtocol is a value of the header Upgrade.
                            Its case is ignored.
                          maxLength: 32
                          pattern: ^[A-Za-z][-A-Za-z0-9._+/]*$
                          type: string
                          x-kubernetes-validations:
                          - message: may not be a protocol that carries further HTTP
                              requests, which would meet no policy
                            rule: '!self.matches(''(?i)^(h2c?|connect.*|(http|tls)(/.*)?)$'')'
                        maxItems: 8
                        type: array
                        x-kubernetes-list-type: set
                    type: object
                  httpsRedirect:
                    description: HTTPSRedirect makes HTTP listeners redirect requests
                      to HTTPS, before any authentication.
                    properties:
                      port:
                        description: Port is the port at which clients reach the HTTPS
                          listener. It defaults to 443.
                        format: int32
                        maximum: 65535
                        minimum: 1
                        type: integer
                      statusCode:
                        description: StatusCode defaults to 308, with which a client
                          repeats the request's method and body.
                        enum:
                        - 301
                        - 302
                        - 307
                        - 308
                        format: int32
                        maximum: 2147483647
                        minimum: -2147483648
                        type: integer
                    type: object
                  jwt:
                    description: |-
                      JWT requires a JSON Web Token in the header Authorization: Bearer.
                      A request gets 401 without a valid token, and 403 if the token lacks a required claim.
                    properties:
                      audiences:
                        description: Audiences lists the accepted values of the token's
                          aud claim. One must match. If the list is empty, any audience
                          is accepted.
                        items:
                          maxLength: 1024
                          minLength: 1
                          type: string
                        maxItems: 16
                        type: array
                        x-kubernetes-list-type: atomic
                      claimHeaders:
                        description: ClaimHeaders copy claims into request headers
                          for the backend. Headers of these names that the client
                          sent are removed.
                        items:
                          description: ClaimHeader copies one claim into a request
                            header.
                          properties:
                            claim:
                              description: Claim is the name of the claim to copy.
                              maxLength: 256
                              pattern: ^[^.]+(\.[^.]+)*$
                              type: string
                            header:
                              description: Header is the request header that receives
                                the claim's value.
                              maxLength: 128
                              pattern: ^[A-Za-z0-9][-A-Za-z0-9]*$
                              type: string
                              x-kubernetes-validations:
                              - message: may not be Host, Content-Length or Transfer-Encoding
                                rule: '!(self.lowerAscii() in [''host'', ''content-length'',
                                  ''transfer-encoding''])'
                          required:
                          - claim
                          - header
                          type: object
                        maxItems: 16
                        type: array
                        x-kubernetes-list-map-keys:
                        - header
                        x-kubernetes-list-type: map
                      issuer:
                        description: Issuer is the value that the token's iss claim
                          must have.
                        maxLength: 1024
                        minLength: 1
                        type: string
                      jwks:
                        description: JWKS provides the public keys that verify a token's
                          signature.
                        properties:
                          backendRef:
                            description: BackendRef is a Service to fetch the URL
                              from, instead of the URL's host.
                            properties:
                              name:
                                description: Name is the name of the Service.
                                maxLength: 253
                                pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                type: string
                              namespace:
                                description: Namespace defaults to that of the policy.
                                  Another namespace must allow the reference with
                                  a ReferenceGrant.
                                maxLength: 63
                                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                                type: string
                              port:
                                description: Port is the Service's port, not its targetPort.
                                format: int32
                                maximum: 65535
                                minimum: 1
                                type: integer
                            required:
                            - name
                            - port
                            type: object
                          caConfigMap:
                            description: CAConfigMap names a ConfigMap whose ca.crt
                              verifies the certificate of the URL's host, instead
                              of the public root CAs.
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                            type: string
                          inline:
                            description: Inline is the key set as JSON. It must contain
                              only public keys.
                            maxLength: 32768
                            minLength: 1
                            type: string
                          url:
                            description: URL is the location of the key set. Each
                              proxy fetches it and caches it for 5 minutes.
                            maxLength: 1024
                            pattern: ^https?://[A-Za-z0-9]([-A-Za-z0-9.]*[A-Za-z0-9])?(:[1-9][0-9]{0,4})?(/[!-"$-~]*)?$
                            type: string
                        type: object
                        x-kubernetes-validations:
                        - message: give either inline or url
                          rule: has(self.inline) != has(self.url)
                        - message: url must be https, unless backendRef is given
                          rule: '!has(self.url) || has(self.backendRef) || self.url.startsWith(''https://'')'
                        - message: backendRef and caConfigMap need url, and may not
                            be set together
                          rule: '[has(self.inline), has(self.backendRef), has(self.caConfigMap)].filter(x,
                            x).size() <= 1'
                      requiredClaims:
                        description: RequiredClaims lists claims that the token must
                          have. All of them must match.
                        items:
                          description: RequiredClaim is a claim that a token must
                            have.
                          properties:
                            claim:
                              description: Claim is the name of the claim. Dots separate
                                the names of nested claims, unless the name contains
                                a slash.
                              maxLength: 256
                              pattern: ^[^.]+(\.[^.]+)*$
                              type: string
                            values:
                              description: |-
                                Values lists the accepted values, which are strings, true or false.
                                The claim must equal one of them, or be a list that contains one. The scope claim is treated as a space-separated list.
                                If there are no values, the claim only has to be present.
                              items:
                                maxLength: 1024
                                type: string
                              maxItems: 32
                              type: array
                              x-kubernetes-list-type: atomic
                          required:
                          - claim
                          type: object
                        maxItems: 16
                        type: array
                        x-kubernetes-list-type: atomic
                    required:
                    - issuer
                    - jwks
                    type: object
                  loadBalancer:
                    description: LoadBalancer configures how an endpoint is selected
                      for a request.
                    properties:
                      cookie:
                        description: Cookie is the name of the cookie that ConsistentHash
                          hashes.
                        maxLength: 128
                        pattern: ^[-A-Za-z0-9_.]+$
                        type: string
                      header:
                        description: Header is the request header that ConsistentHash
                          hashes.
                        maxLength: 128
                        pattern: ^[A-Za-z0-9][-A-Za-z0-9]*$
                        type: string
                        x-kubernetes-validations:
                        - message: may not be Host, Content-Length or Transfer-Encoding
                          rule: '!(self.lowerAscii() in [''host'', ''content-length'',
                            ''transfer-encoding''])'
                      slowStart:
                        description: SlowStart gives a new endpoint a small share
                          of the traffic at first.
                        properties:
                          window:
                            description: Window is the time over which a new endpoint's
                              weight grows from a tenth to that of the others.
                            maxLength: 14
                            pattern: ^([1-9][0-9]{0,4}(h|m|s|ms)){1,2}$
                            type: string
                        required:
                        - window
                        type: object
                      stickyCookie:
                        description: |-
                          StickyCookie makes the proxies give each client a cookie, which keeps it on one endpoint.
                          The connections of a TLSRoute or a TCPRoute have no cookies, so the client's address is hashed instead.
                        properties:
                          domain:
                            description: Domain is the cookie's Domain attribute.
                              Without it, the cookie belongs to the request's host
                              name.
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                            type: string
                          httpOnly:
                            default: true
                            description: HTTPOnly sets the cookie's HttpOnly attribute,
                              which hides it from scripts.
                            type: boolean
                          lifetime:
                            description: Lifetime is how long a client keeps the cookie,
                              from when it was issued. Without it, the cookie lasts
                              until the browser closes.
                            maxLength: 14
                            pattern: ^([1-9][0-9]{0,4}(h|m|s|ms)){1,2}$
                            type: string
                            x-kubernetes-validations:
                            - message: must be at least 1s
                              rule: duration(self) >= duration('1s')
                          name:
                            default: gatehouse-sticky
                            description: Name is the name of the cookie.
                            maxLength: 128
                            pattern: ^[-A-Za-z0-9_.]+$
                            type: string
                          path:
                            default: /
                            description: Path is the cookie's Path attribute.
                            maxLength: 1024
                            pattern: ^/[-A-Za-z0-9/._~]*$
                            type: string
                          sameSite:
                            default: Lax
                            description: SameSite is the cookie's SameSite attribute.
                            enum:
                            - Lax
                            - Strict
                            - None
                            type: string
                          secure:
                            description: Secure sets the cookie's Secure attribute.
                              It defaults to true on HTTPS listeners, and to false
                              on HTTP listeners.
                            type: boolean
                        type: object
                        x-kubernetes-validations:
                        - message: 'sameSite None needs secure: true, or browsers
                            ignore the cookie'
                          rule: self.sameSite != 'None' || has(self.secure) && self.secure
                      type:
                        description: |-
                          Type is the load balancing algorithm. ConsistentHash hashes the header or the cookie, or the client's address if neither is set.
                          It defaults to ConsistentHash with stickyCookie, and to LeastRequest otherwise.
                        enum:
                        - LeastRequest
                        - RoundRobin
                        - ConsistentHash
                        type: string
                    type: object
                    x-kubernetes-validations:
                    - message: header and cookie need type ConsistentHash
                      rule: self.type == 'ConsistentHash' || !(has(self.header) ||
                        has(self.cookie))
                    - message: give header or cookie, not both
                      rule: '!(has(self.header) && has(self.cookie))'
                    - message: stickyCookie needs type ConsistentHash, or no type
                      rule: '!has(self.stickyCookie) || !has(self.type) || self.type
                        == ''ConsistentHash'''
                    - message: stickyCookie may not be set together with header or
                        cookie
                      rule: '!has(self.stickyCookie) || !(has(self.header) || has(self.cookie))'
                    - message: slowStart may not be set together with stickyCookie
                        or type ConsistentHash
                      rule: '!has(self.slowStart) || !(has(self.stickyCookie) || has(self.type)
                        && self.type == ''ConsistentHash'')'
                  maxRequestBytes:
                    description: |-
                      MaxRequestBytes is the largest request body allowed. A request with a larger body gets 413.
                      For gRPC it limits each message, and it does not limit a WebSocket.
                    format: int64
                    maximum: 1099511627776
                    minimum: 1
                    type: integer
                  oidc:
                    description: OIDC makes a browser sign in with an OpenID Connect
                      provider. Other clients must send one of the provider's tokens.
                    properties:
                      audiences:
                        description: Audiences are accepted in the aud claim of a
                          bearer token, in addition to the client ID.
                        items:
                          maxLength: 1024
                          minLength: 1
                          type: string
                        maxItems: 16
                        type: array
                        x-kubernetes-list-type: atomic
                      backendRef:
                        description: BackendRef is a Service through which the proxies
                          reach the issuer's host. Browsers still use the issuer's
                          URL.
                        properties:
                          name:
                            description: Name is the name of the Service.
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                            type: string
                          namespace:
                            description: Namespace defaults to that of the policy.
                              Another namespace must allow the reference with a ReferenceGrant.
                            maxLength: 63
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                            type: string
                          port:
                            description: Port is the Service's port, not its targetPort.
                            format: int32
                            maximum: 65535
                            minimum: 1
                            type: integer
                        required:
                        - name
                        - port
                        type: object
                      caConfigMap:
                        description: CAConfigMap names a ConfigMap whose ca.crt verifies
                          the provider's certificates, instead of the public root
                          CAs.
                        maxLength: 253
                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                        type: string
                      callbackPath:
                        description: CallbackPath is the path of the redirect URI
                          that is registered with the provider. It defaults to /oauth2/callback.
                        maxLength: 1024
                        pattern: ^/[-A-Za-z0-9/._~]*$
                        type: string
                      claimHeaders:
                        description: ClaimHeaders copy claims into request headers
                          for the backend. Headers of these names that the client
                          sent are removed.
                        items:
                          description: ClaimHeader copies one claim into a request
                            header.
                          properties:
                            claim:
                              description: Claim is the name of the claim to copy.
                              maxLength: 256
                              pattern: ^[^.]+(\.[^.]+)*$
                              type: string
                            header:
                              description: Header is the request header that receives
                                the claim's value.
                              maxLength: 128
                              pattern: ^[A-Za-z0-9][-A-Za-z0-9]*$
                              type: string
                              x-kubernetes-validations:
                              - message: may not be Host, Content-Length or Transfer-Encoding
                                rule: '!(self.lowerAscii() in [''host'', ''content-length'',
                                  ''transfer-encoding''])'
                          required:
                          - claim
                          - header
                          type: object
                        maxItems: 16
                        type: array
                        x-kubernetes-list-map-keys:
                        - header
                        x-kubernetes-list-type: map
                      clientID:
                        description: ClientID identifies the application to the provider.
                        maxLength: 1024
                        minLength: 1
                        type: string
                      issuer:
                        description: Issuer is the provider's issuer URL, exactly
                          as its tokens have it. The proxies find its endpoints and
                          keys by discovery.
                        maxLength: 1024
                        pattern: ^https?://[A-Za-z0-9]([-A-Za-z0-9.]*[A-Za-z0-9])?(:[1-9][0-9]{0,4})?(/[-A-Za-z0-9/._~!$&'()*+,;=:@%]*)?$
                        type: string
                      logoutPath:
                        description: LogoutPath ends the session, here and at the
                          provider. It defaults to /oauth2/logout.
                        maxLength: 1024
                        pattern: ^/[-A-Za-z0-9/._~]*$
                        type: string
                      postLogoutURL:
                        description: PostLogoutURL is where a browser goes after it
                          has signed out. It must be registered with the provider.
                        maxLength: 2048
                        pattern: ^(https?://[-A-Za-z0-9.:\[\]]+|/)([-A-Za-z0-9/._~!$&'()*+,;=:@?]|%[0-9A-Fa-f]{2})*$
                        type: string
                      requiredClaims:
                        description: RequiredClaims lists claims that the ID token
                          or the bearer token must have, such as groups. All of them
                          must match.
                        items:
                          description: RequiredClaim is a claim that a token must
                            have.
                          properties:
                            claim:
                              description: Claim is the name of the claim. Dots separate
                                the names of nested claims, unless the name contains
                                a slash.
                              maxLength: 256
                              pattern: ^[^.]+(\.[^.]+)*$
                              type: string
                            values:
                              description: |-
                                Values lists the accepted values, which are strings, true or false.
                                The claim must equal one of them, or be a list that contains one. The scope claim is treated as a space-separated list.
                                If there are no values, the claim only has to be present.
                              items:
                                maxLength: 1024
                                type: string
                              maxItems: 32
                              type: array
                              x-kubernetes-list-type: atomic
                          required:
                          - claim
                          type: object
                        maxItems: 16
                        type: array
                        x-kubernetes-list-type: atomic
                      scopes:
                        description: Scopes are requested in addition to openid. They
                          default to email, profile and, if the provider lists it,
                          offline_access.
                        items:
                          maxLength: 256
                          pattern: ^[!#-\[\]-~]+$
                          type: string
                        maxItems: 32
                        type: array
                        x-kubernetes-list-type: atomic
                      secretRef:
                        description: SecretRef names a Secret whose entry client-secret
                          is the application's secret.
                        properties:
                          name:
                            description: Name is the name of the Secret.
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                            type: string
                        required:
                        - name
                        type: object
                    required:
                    - clientID
                    - issuer
                    - secretRef
                    type: object
                    x-kubernetes-validations:
                    - message: issuer must be https, unless backendRef is given
                      rule: has(self.backendRef) || self.issuer.startsWith('https://')
                  outlierDetection:
                    description: OutlierDetection temporarily ejects endpoints that
                      keep failing.
                    properties:
                      consecutiveErrors:
                        default: 5
                        description: ConsecutiveErrors is the number of consecutive
                          5xx responses or connection failures that ejects an endpoint.
                        format: int32
                        maximum: 2147483647
                        minimum: 1
                        type: integer
                      ejectionTime:
                        default: 30s
                        description: EjectionTime is the duration of an endpoint's
                          first ejection. Each further ejection lasts longer.
                        maxLength: 14
                        pattern: ^([1-9][0-9]{0,4}(h|m|s|ms)){1,2}$
                        type: string
                      maxEjectionPercent:
                        default: 50
                        description: MaxEjectionPercent is the largest percentage
                          of the backend's endpoints that can be ejected at once.
                        format: int32
                        maximum: 100
                        minimum: 1
                        type: integer
                    type: object
                  rateLimits:
                    description: |-
                      RateLimits limit the request rate. A request must pass all of them, or it gets 429.
                      The routes that one target covers share a count.
                    items:
                      description: RateLimit limits the request rate. A request beyond
                        the limit gets 429 with a Retry-After header.
                      properties:
                        by:
                          default: Target
                          description: |-
                            By selects whether there is one count for the target, one for each client address, or one for each value of a header.
                            A proxy keeps the counts of the 10,000 most recent addresses or values.
                          enum:
                          - Target
                          - ClientAddress
                          - Header
                          type: string
                        header:
                          description: |-
                            Header is the header to count by, if by is Header. Only the first 1,024 bytes of its value are used.
                            Requests without the header share one count.
                          maxLength: 128
                          pattern: ^[A-Za-z0-9][-A-Za-z0-9]*$
                          type: string
                          x-kubernetes-validations:
                          - message: may not be Host, Content-Length or Transfer-Encoding
                            rule: '!(self.lowerAscii() in [''host'', ''content-length'',
                              ''transfer-encoding''])'
                        per:
                          description: Per is the length of the period.
                          enum:
                          - Second
                          - Minute
                          - Hour
                          type: string
                        requests:
                          description: Requests is the number of requests allowed
                            in one period. They may all arrive at once.
                          format: int32
                          maximum: 2147483647
                          minimum: 1
                          type: integer
                        scope:
                          description: |-
                            Scope is Replica if each proxy counts on its own, for each HTTP port and each HTTPS listener. That is the default.
                            With Gateway, the limit holds across all proxies, ports and listeners. The counts are exact if the instance has a rateLimitStore.
                            Otherwise each proxy admits an equal share.
                          enum:
                          - Replica
                          - Gateway
                          type: string
                      required:
                      - per
                      - requests
                      type: object
                      x-kubernetes-validations:
                      - message: header is needed if by is Header, and is not allowed
                          otherwise
                        rule: has(self.header) == (self.by == 'Header')
                    maxItems: 4
                    minItems: 1
                    type: array
                    x-kubernetes-list-type: atomic
                  retry:
                    description: |-
                      Retry retries a request on another endpoint after a connection failure, a per-try timeout or one of the listed statuses.
                      A route rule's own retry field takes precedence.
                    properties:
                      attempts:
                        default: 2
                        description: Attempts is the maximum number of retries after
                          the first try.
                        format: int32
                        maximum: 10
                        minimum: 0
                        type: integer
                      backoff:
                        default: 25ms
                        description: Backoff is the base of the random delay before
                          a retry. It doubles with each retry.
                        maxLength: 14
                        pattern: ^([1-9][0-9]{0,4}(h|m|s|ms)){1,2}$
                        type: string
                      budget:
                        default: {}
                        description: Budget limits the concurrent retries from one
                          proxy to one backend, so that retries do not overload a
                          failing backend.
                        properties:
                          minimum:
                            default: 10
                            description: Minimum is the number of concurrent retries
                              that is always allowed, regardless of percent.
                            format: int32
                            maximum: 2147483647
                            minimum: 0
                            type: integer
                          percent:
                            default: 20
                            description: Percent is the limit on concurrent retries,
                              as a percentage of the requests in flight.
                            format: int32
                            maximum: 100
                            minimum: 0
                            type: integer
                        type: object
                      maxBackoff:
                        description: MaxBackoff is the longest delay before a retry.
                          It defaults to ten times backoff.
                        maxLength: 14
                        pattern: ^([1-9][0-9]{0,4}(h|m|s|ms)){1,2}$
                        type: string
                      statuses:
                        default:
                        - 502
                        - 503
                        - 504
                        description: Statuses lists the backend response statuses
                          that cause a retry, for any request method.
                        items:
                          format: int32
                          maximum: 599
                          minimum: 400
                          type: integer
                        maxItems: 16
                        type: array
                        x-kubernetes-list-type: atomic
                      tryTimeout:
                        description: TryTimeout is the timeout of each try. It applies
                          if the rule does not set timeouts.backendRequest.
                        maxLength: 14
                        pattern: ^([1-9][0-9]{0,4}(h|m|s|ms)){1,2}$
                        type: string
                    type: object
                    x-kubernetes-validations:
                    - message: maxBackoff may not be less than backoff
                      rule: '!has(self.maxBackoff) || duration(self.maxBackoff) >=
                        duration(self.backoff)'
                  rewrite:
                    description: Rewrite replaces paths by a regular expression. A
                      rule whose own filter replaces the path, or redirects, is not
                      affected.
                    properties:
                      pattern:
                        description: Pattern is an RE2 expression. A path is rewritten
                          only if the whole of it matches.
                        maxLength: 1024
                        minLength: 1
                        type: string
                      replacement:
                        description: Replacement is the new path. $1 to $9 stand for
                          the pattern's captures, and $$ for a dollar sign.
                        maxLength: 1024
                        pattern: ^/([-A-Za-z0-9/._~!&'()*+,;=:@]|%[0-9a-fA-F]{2}|\$[1-9$])*$
                        type: string
                    required:
                    - pattern
                    - replacement
                    type: object
                  targetRefs:
                    default: []
                    description: TargetRefs are the objects that the policy applies
                      to. They must be in the policy's namespace.
                    items:
                      description: TargetReference identifies an object that a policy
                        applies to.
                      properties:
                        group:
                          default: gateway.networking.k8s.io
                          description: Group is the API group of the target.
                          enum:
                          - gateway.networking.k8s.io
                          type: string
                        kind:
                          description: Kind is the kind of the target.
                          enum:
                          - Gateway
                          - HTTPRoute
                          - GRPCRoute
                          - TLSRoute
                          - TCPRoute
                          - UDPRoute
                          type: string
                        name:
                          description: Name is the name of the target.
                          maxLength: 253
                          pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                          type: string
                        sectionName:
                          description: SectionName narrows the target to one listener
                            or named rule.
                          maxLength: 253
                          pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                          type: string
                      required:
                      - kind
                      - name
                      type: object
                    maxItems: 16
                    type: array
                    x-kubernetes-list-type: atomic
                  targetSelectors:
                    description: TargetSelectors select further targets in the policy's
                      namespace by their labels.
                    items:
                      description: TargetSelector selects the objects of one kind
                        that meet all of its conditions. Without conditions it selects
                        them all.
                      properties:
                        group:
                          default: gateway.networking.k8s.io
                          description: Group is the API group of the targets.
                          enum:
                          - gateway.networking.k8s.io
                          type: string
                        kind:
                          description: Kind is the kind of the targets.
                          enum:
                          - Gateway
                          - HTTPRoute
                          - GRPCRoute
                          - TLSRoute
                          - TCPRoute
                          - UDPRoute
                          type: string
                        matchExpressions:
                          description: MatchExpressions are further conditions on
                            a target's labels.
                          items:
                            description: LabelRequirement is a condition on one label,
                              as in Kubernetes' label selectors.
                            properties:
                              key:
                                description: Key is the label's key.
                                maxLength: 317
                                pattern: ^([a-z0-9]([-a-z0-9.]*[a-z0-9])?/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$
                                type: string
                              operator:
                                description: Operator relates the label to the values.
                                  NotIn also holds for an object without the label.
                                enum:
                                - In
                                - NotIn
                                - Exists
                                - DoesNotExist
                                type: string
                              values:
                                description: Values are the values for In and NotIn.
                                items:
                                  description: LabelValue is the value of a Kubernetes
                                    label.
                                  maxLength: 63
                                  pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$
                                  type: string
                                maxItems: 64
                                minItems: 1
                                type: array
                                x-kubernetes-list-type: atomic
                            required:
                            - key
                            - operator
                            type: object
                            x-kubernetes-validations:
                            - message: values are needed if operator is In or NotIn,
                                and are not allowed otherwise
                              rule: has(self.values) == (self.operator in ['In', 'NotIn'])
                          maxItems: 16
                          type: array
                          x-kubernetes-list-type: atomic
                        matchLabels:
                          additionalProperties:
                            description: LabelValue is the value of a Kubernetes label.
                            maxLength: 63
                            pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$
                            type: string
                          description: MatchLabels are labels that a target must have.
                          maxProperties: 16
                          type: object
                      required:
                      - kind
                      type: object
                    maxItems: 8
                    minItems: 1
                    type: array
                    x-kubernetes-list-type: atomic
                  timeouts:
                    description: Timeouts limit how long the proxies wait for a connection
                      to a backend, and how long traffic may be idle.
                    properties:
                      connect:
                        description: Connect limits each attempt to connect to an
                          endpoint, including the TLS handshake. It defaults to 5s.
                        maxLength: 14
                        pattern: ^([1-9][0-9]{0,4}(h|m|s|ms)){1,2}$
                        type: string
                      idleBackendConnection:
                        description: |-
                          IdleBackendConnection closes an HTTP connection to a backend that has had no request for this long. 0s means never.
                          It defaults to 1h.
                        maxLength: 14
                        pattern: ^(0s|([1-9][0-9]{0,4}(h|m|s|ms)){1,2})$
                        type: string
                      idleRequest:
                        description: |-
                          IdleRequest ends an HTTP request, a gRPC stream or a WebSocket on which no bytes pass for this long. 0s means never.
                          It defaults to 5m, or to 0s for a rule that has its own timeouts.
                        maxLength: 14
                        pattern: ^(0s|([1-9][0-9]{0,4}(h|m|s|ms)){1,2})$
                        type: string
                      idleTCPConnection:
                        description: |-
                          IdleTCPConnection closes a connection of a TCPRoute or a TLSRoute on which no bytes pass for this long. 0s means never.
                          It defaults to 1h.
                        maxLength: 14
                        pattern: ^(0s|([1-9][0-9]{0,4}(h|m|s|ms)){1,2})$
                        type: string
                    type: object
                  tls:
                    description: TLS sets the versions, cipher suites and ALPN protocols
                      of listeners that terminate TLS.
                    properties:
                      alpn:
                        description: |-
                          ALPN lists the protocols that the listener offers, the preferred one first.
                          By default an HTTPS listener offers h2 and http/1.1, and a TLS listener offers none. An HTTPS listener ignores other names.
                        items:
                          description: ALPNProtocol is the name of an application
                            protocol in a TLS handshake.
                          maxLength: 32
                          pattern: ^[A-Za-z0-9][-A-Za-z0-9._/]*$
                          type: string
                        maxItems: 8
                        minItems: 1
                        type: array
                        x-kubernetes-list-type: set
                      ciphers:
                        description: |-
                          Ciphers lists the cipher suites for TLS 1.2 and older, the preferred one first.
                          By default they are the ECDHE suites with AES-GCM or ChaCha20, and with AES-CBC if minVersion is below 1.2.
                        items:
                          description: CipherSuite is OpenSSL's name for a cipher
                            suite.
                          enum:
                          - ECDHE-ECDSA-AES128-GCM-SHA256
                          - ECDHE-RSA-AES128-GCM-SHA256
                          - ECDHE-ECDSA-AES256-GCM-SHA384
                          - ECDHE-RSA-AES256-GCM-SHA384
                          - ECDHE-ECDSA-CHACHA20-POLY1305
                          - ECDHE-RSA-CHACHA20-POLY1305
                          - ECDHE-ECDSA-AES128-SHA
                          - ECDHE-RSA-AES128-SHA
                          - ECDHE-ECDSA-AES256-SHA
                          - ECDHE-RSA-AES256-SHA
                          - AES128-GCM-SHA256
                          - AES256-GCM-SHA384
                          - AES128-SHA
                          - AES256-SHA
                          type: string
                        maxItems: 14
                        minItems: 1
                        type: array
                        x-kubernetes-list-type: set
                      forwardClientCertificate:
                        description: |-
                          ForwardClientCertificate describes a verified client certificate to backends, in the header X-Forwarded-Client-Cert.
                          Identity sends its hash, subject and alternative names. Certificate also sends it as PEM.
                        enum:
                        - Identity
                        - Certificate
                        type: string
                      maxVersion:
                        default: "1.3"
                        description: MaxVersion is the newest version of TLS that
                          a client may use.
                        enum:
                        - "1.0"
                        - "1.1"
                        - "1.2"
                        - "1.3"
                        type: string
                      minVersion:
                        default: "1.2"
                        description: MinVersion is the oldest version of TLS that
                          a client may use.
                        enum:
                        - "1.0"
                        - "1.1"
                        - "1.2"
                        - "1.3"
                        type: string
                    type: object
                    x-kubernetes-validations:
                    - message: minVersion may not be above maxVersion
                      rule: '!has(self.minVersion) || !has(self.maxVersion) || self.minVersion
                        <= self.maxVersion'
                    - message: ciphers have no effect with minVersion 1.3, whose cipher
                        suites are fixed
                      rule: '!has(self.ciphers) || !has(self.minVersion) || self.minVersion
                        != ''1.3'''
                  tracing:
                    description: Tracing sends spans to an OpenTelemetry collector.
                      It applies to the listener's whole port.
                    properties:
                      backendRef:
                        description: BackendRef identifies the collector, which must
                          accept OTLP over gRPC.
                        properties:
                          name:
                            description: Name is the name of the Service.
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                            type: string
                          namespace:
                            description: Namespace defaults to that of the policy.
                              Another namespace must allow the reference with a ReferenceGrant.
                            maxLength: 63
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                            type: string
                          port:
                            description: Port is the Service's port, not its targetPort.
                            format: int32
                            maximum: 65535
                            minimum: 1
                            type: integer
                        required:
                        - name
                        - port
                        type: object
                      samplePercent:
                        default: 100
                        description: SamplePercent is the percentage of requests that
                          are traced. A client cannot increase it.
                        format: int32
                        maximum: 100
                        minimum: 0
                        type: integer
                    required:
                    - backendRef
                    type: object
                type: object
                x-kubernetes-validations:
                - message: the policy of a class takes no targetRefs or targetSelectors
                  rule: size(self.targetRefs) == 0 && !has(self.targetSelectors)
              policyNamespace:
                description: PolicyNamespace holds the Secrets, ConfigMaps and Services
                  that the policy names. A policy that names any needs it.
                maxLength: 63
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                type: string
            type: object
        type: object
    served: true
    storage: true
