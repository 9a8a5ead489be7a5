IMG ?= localhost/gatehouse:dev
CONTAINER_TOOL ?= docker
KUBECTL ?= kubectl
MANIFESTS ?= manifests
NODES ?= 1
OLDEST_KUBERNETES = 1.32.2

.PHONY: help
help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  %-12s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

.PHONY: demo
demo: ## Run a demo on a new local cluster, or with IMG=... on the current one and without root
	@hack/demo.sh $(if $(filter file,$(origin IMG)),,$(IMG))

.PHONY: cluster
cluster: ## Start a local cluster with the images loaded and nothing installed
	@hack/local-cluster.sh

.PHONY: shell
shell: ## Open a shell in the local cluster's network, with kubectl, helm and the plugin
	@hack/cluster.sh run bash

.PHONY: build
build: ## Build the operator, the agent and the kubectl plugin into bin/
	bash -c 'source hack/lib.sh && go build -ldflags "$$(linker_flags)" -o bin/ ./cmd/...'

.PHONY: dist
dist: ## Build a release into dist/, for $(PLATFORMS) and the image $(REPOSITORY)
	@hack/dist.sh

.PHONY: image
image: ## Build the image $(IMG)
	$(CONTAINER_TOOL) build $(BUILD_FLAGS) --build-arg VERSION=$$(hack/version.sh) --tag $(IMG) .

.PHONY: install
install: ## Install the CRDs, the admission policy and the operator's namespace in the current cluster
	$(KUBECTL) apply -f manifests/crds -f manifests/operator/namespace.yaml
	$(KUBECTL) apply -k manifests/cluster

.PHONY: run
run: ## Run the operator outside the current cluster, with $(ARGS)
	go run ./cmd/gatehouse $(ARGS)

.PHONY: deploy
deploy: ## Install $(MANIFESTS), or an overlay of it, into the current cluster with the image $(IMG)
	$(KUBECTL) kustomize $(MANIFESTS) | sed 's|image: localhost/gatehouse:dev|image: $(IMG)|' | $(KUBECTL) apply -f -

.PHONY: generate
generate: ## Generate the clients, the CRDs and the API reference from the types
	./hack/update-codegen.sh

.PHONY: verify
verify: ## Run the linters and go vet, and check imports, generated files and API compatibility
	@hack/verify.sh

.PHONY: test
test: ## Run the tests that CI runs: unit, with real Envoy, of the image, and on the local cluster
	@hack/test.sh

.PHONY: test-unit
test-unit: ## Run the unit tests and check their coverage; needs only Go
	@hack/test-unit.sh

.PHONY: test-long
test-long: ## Run the longest tests on the local cluster, which `make test` leaves out
	@hack/test.sh e2e-long

.PHONY: test-nodes
test-nodes: ## Test rollouts, drains, a failed node and IPv6 on three nodes behind a load balancer
	@hack/test.sh nodes

.PHONY: test-multicluster
test-multicluster: ## Test a MultiClusterGateway on two local clusters
	@hack/test.sh multicluster

.PHONY: demo-multicluster
demo-multicluster: ## Show a failover between two local clusters
	@hack/demo-multicluster.sh

.PHONY: test-oldest
test-oldest: ## Run the contract tests on the oldest supported version of Kubernetes
	@GATEHOUSE_KUBERNETES=$(OLDEST_KUBERNETES) hack/test.sh contract

.PHONY: test-kine
test-kine: ## Run the contract tests on an API server that is backed by kine, as K3s is
	@GATEHOUSE_DATASTORE=kine hack/test.sh contract

.PHONY: conformance
conformance: ## Run Gateway API's whole conformance suite on the local cluster, and write its report
	@hack/test.sh conformance -report-output docs/conformance-report.yaml

.PHONY: chaos
chaos: ## Run 1,000 random disruptions under traffic on the local cluster; SEED=n replays a run, NODES=3 adds nodes and a load balancer
	@GATEHOUSE_NODES=$(NODES) hack/test.sh e2e -run '^TestChaos$$' -timeout 2h -steps 1000 -seed $(or $(SEED),0)

.PHONY: fuzz
fuzz: ## Run each fuzz target for a minute
	@hack/fuzz.sh

.PHONY: bench
bench: ## Measure what docs/performance.md reports; it replaces the local cluster
	@hack/bench.sh

.PHONY: soak
soak: ## Change routes, endpoints and a certificate for 30 minutes under traffic, and check that no memory grows; ROUTE_NAMES=n reuses n route names
	@hack/bench.sh soak
