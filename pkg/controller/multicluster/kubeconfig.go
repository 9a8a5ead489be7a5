package multicluster

import (
	"errors"
	"fmt"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	gatewayclient "sigs.k8s.io/gateway-api/pkg/client/clientset/versioned"

	"gatehouse.dev/gatehouse/pkg/generated/clientset/versioned"
)

// parseKubeconfig refuses whatever would make the operator run a program, or send one of its own files to the member.
func parseKubeconfig(text []byte) (*rest.Config, error) {
	kubeconfig, err := clientcmd.Load(text)
	if err != nil {
		// The parser's message can quote credentials.
		return nil, errors.New("it is not a kubeconfig")
	}
	for name, user := range kubeconfig.AuthInfos {
		switch {
		case user.Exec != nil:
			return nil, fmt.Errorf("the user %q has exec, which is not allowed", name)
		case user.AuthProvider != nil:
			return nil, fmt.Errorf("the user %q has an auth-provider, which is not allowed", name)
		case user.ClientCertificate != "" || user.ClientKey != "" || user.TokenFile != "":
			return nil, fmt.Errorf("the user %q names a file: embed its content instead", name)
		}
	}
	for name, cluster := range kubeconfig.Clusters {
		if cluster.CertificateAuthority != "" {
			return nil, fmt.Errorf("the cluster %q names a file: use certificate-authority-data", name)
		}
	}
	config, err := clientcmd.NewNonInteractiveClientConfig(*kubeconfig, "", &clientcmd.ConfigOverrides{}, nil).ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, errors.New("it is empty, or has no current-context")
	}
	return config, err
}

func newMemberClients(config *rest.Config) (clients memberClients, err error) {
	httpClient, err := rest.HTTPClientFor(config)
	if err != nil {
		return clients, err
	}
	if clients.gatehouse, err = versioned.NewForConfigAndClient(config, httpClient); err != nil {
		return clients, err
	}
	clients.gatewayAPI, err = gatewayclient.NewForConfigAndClient(config, httpClient)
	return clients, err
}
