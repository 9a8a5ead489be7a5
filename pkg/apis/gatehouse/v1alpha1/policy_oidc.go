package v1alpha1

// OIDC configures sign-in with OpenID Connect, by the authorization code flow with PKCE.
//
// +kubebuilder:validation:XValidation:rule="has(self.backendRef) || self.issuer.startsWith('https://')",message="issuer must be https, unless backendRef is given"
type OIDC struct {
	// Issuer is the provider's issuer URL, exactly as its tokens have it. The proxies find its endpoints and keys by discovery.
	// +kubebuilder:validation:MaxLength=1024
	// +kubebuilder:validation:Pattern=`^https?://[A-Za-z0-9]([-A-Za-z0-9.]*[A-Za-z0-9])?(:[1-9][0-9]{0,4})?(/[-A-Za-z0-9/._~!$&'()*+,;=:@%]*)?$`
	Issuer string `json:"issuer"`

	// ClientID identifies the application to the provider.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=1024
	ClientID string `json:"clientID"`

	// SecretRef names a Secret whose entry client-secret is the application's secret.
	SecretRef SecretReference `json:"secretRef"`

	// Scopes are requested in addition to openid. They default to email, profile and, if the provider lists it, offline_access.
	// +kubebuilder:validation:MaxItems=32
	// +kubebuilder:validation:items:MaxLength=256
	// +kubebuilder:validation:items:Pattern=`^[!#-\[\]-~]+$`
	// +listType=atomic
	// +optional
	Scopes []string `json:"scopes,omitempty"`

	// Audiences are accepted in the aud claim of a bearer token, in addition to the client ID.
	// +kubebuilder:validation:MaxItems=16
	// +kubebuilder:validation:items:MinLength=1
	// +kubebuilder:validation:items:MaxLength=1024
	// +listType=atomic
	// +optional
	Audiences []string `json:"audiences,omitempty"`

	// RequiredClaims lists claims that the ID token or the bearer token must have, such as groups. All of them must match.
	// +kubebuilder:validation:MaxItems=16
	// +listType=atomic
	// +optional
	RequiredClaims []RequiredClaim `json:"requiredClaims,omitempty"`

	// ClaimHeaders copy claims into request headers for the backend. Headers of these names that the client sent are removed.
	// +kubebuilder:validation:MaxItems=16
	// +listType=map
	// +listMapKey=header
	// +optional
	ClaimHeaders []ClaimHeader `json:"claimHeaders,omitempty"`

	// CallbackPath is the path of the redirect URI that is registered with the provider. It defaults to /oauth2/callback.
	// +optional
	CallbackPath Path `json:"callbackPath,omitempty"`

	// LogoutPath ends the session, here and at the provider. It defaults to /oauth2/logout.
	// +optional
	LogoutPath Path `json:"logoutPath,omitempty"`

	// PostLogoutURL is where a browser goes after it has signed out. It must be registered with the provider.
	// +optional
	PostLogoutURL Location `json:"postLogoutURL,omitempty"`

	// BackendRef is a Service through which the proxies reach the issuer's host. Browsers still use the issuer's URL.
	// +optional
	BackendRef *ServiceReference `json:"backendRef,omitempty"`

	// CAConfigMap names a ConfigMap whose ca.crt verifies the provider's certificates, instead of the public root CAs.
	// +optional
	CAConfigMap ObjectName `json:"caConfigMap,omitempty"`
}
