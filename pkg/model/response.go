package model

// Response is a response that the proxy gives itself. ContentType is empty if Body is.
type Response struct {
	Status            uint32
	ContentType, Body string
}

// ErrorPages replace the bodies of error responses. A pointer to them is shared by all that have the same pages.
type ErrorPages struct {
	// Pages are tried in order.
	Pages []ErrorPage
}

// ErrorPage is the page for some statuses. It is fetched from Path on Backend if that is set, and is Body otherwise.
type ErrorPage struct {
	Statuses          []uint32
	ContentType, Body string
	Backend           *Backend
	Path              string
}
