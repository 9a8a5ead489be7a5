package envoy

// Memory is the former name of Cache.
//
// Deprecated: Use Cache.
type Memory = Cache
