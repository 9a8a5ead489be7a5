// Package version reports the version of the running program.
package version

import "runtime/debug"

// The linker sets stamp to the output of hack/version.sh.
var stamp string

// String returns the version. It returns "unknown" if the build set no version and Go recorded none.
func String() string {
	if stamp != "" {
		return stamp
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "unknown"
}
