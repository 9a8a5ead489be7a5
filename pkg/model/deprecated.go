package model

// Gateway is the former name of Instance.
//
// Deprecated: Use Instance.
type Gateway = Instance

// Guards is the former name of AccessPolicy.
//
// Deprecated: Use AccessPolicy.
type Guards = AccessPolicy
