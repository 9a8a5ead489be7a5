package resources

// Front is the former name of ServiceSettings.
//
// Deprecated: Use ServiceSettings.
type Front = ServiceSettings
