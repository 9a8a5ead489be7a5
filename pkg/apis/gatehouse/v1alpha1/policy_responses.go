package v1alpha1

// Rewrite replaces the path of a request before it is forwarded. The query is kept.
type Rewrite struct {
	// Pattern is an RE2 expression. A path is rewritten only if the whole of it matches.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=1024
	Pattern string `json:"pattern"`

	// Replacement is the new path. $1 to $9 stand for the pattern's captures, and $$ for a dollar sign.
	// +kubebuilder:validation:MaxLength=1024
	// +kubebuilder:validation:Pattern=`^/([-A-Za-z0-9/._~!&'()*+,;=:@]|%[0-9a-fA-F]{2}|\$[1-9$])*$`
	Replacement string `json:"replacement"`
}

// DirectResponse is a response that the proxies give in place of a backend.
//
// +kubebuilder:validation:XValidation:rule="!has(self.body) || !(self.status in [204, 205, 304])",message="a response with status 204, 205 or 304 cannot have a body"
type DirectResponse struct {
	// Status is the response's status code.
	// +kubebuilder:validation:Minimum=200
	// +kubebuilder:validation:Maximum=599
	Status int32 `json:"status"`

	// ContentType is the type of the body. It defaults to text/plain; charset=utf-8.
	// +optional
	ContentType ContentType `json:"contentType,omitempty"`

	// Body is sent literally.
	// +optional
	Body ResponseBody `json:"body,omitempty"`
}

// ContentType is a media type, such as text/html; charset=utf-8.
// +kubebuilder:validation:MaxLength=255
// +kubebuilder:validation:Pattern=`^[-A-Za-z0-9.+]+/[-A-Za-z0-9.+]+(;[ -~]*)?$`
type ContentType string

// ResponseBody is text of at most 32 KiB.
// +kubebuilder:validation:MinLength=1
// +kubebuilder:validation:MaxLength=32768
type ResponseBody string

// ErrorPage replaces the body of responses with certain statuses. They keep their status and their other headers.
//
// +kubebuilder:validation:XValidation:rule="has(self.body) != has(self.backendRef)",message="give either body or backendRef"
// +kubebuilder:validation:XValidation:rule="has(self.body) ? !has(self.path) : !has(self.contentType)",message="contentType goes with body, and path with backendRef"
type ErrorPage struct {
	// Statuses lists the status codes whose responses get this page. If several pages list a code, the first is used.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=32
	// +kubebuilder:validation:items:Minimum=400
	// +kubebuilder:validation:items:Maximum=599
	// +listType=set
	Statuses []int32 `json:"statuses"`

	// Body is the page. It is sent literally.
	// +optional
	Body ResponseBody `json:"body,omitempty"`

	// ContentType is the type of the body. It defaults to text/html; charset=utf-8.
	// +optional
	ContentType ContentType `json:"contentType,omitempty"`

	// BackendRef is a Service that the page is fetched from for each error.
	// Unless it responds with 200 within 2 seconds, the client gets the original response.
	// +optional
	BackendRef *ServiceReference `json:"backendRef,omitempty"`

	// Path is the path to fetch from backendRef. It defaults to /.
	// +optional
	Path Path `json:"path,omitempty"`
}
