// Package version reports the version of the running program.
package version

import "runtime/debug"

// The linker sets stamp to the output of hack/version.sh.
var stamp string

// String returns the version. It returns "unknown" if the build set no version and Go recorded none.
func String() string {
	info, _ := debug.ReadBuildInfo()
	return resolve(stamp, info)
}

func resolve(stamp string, info *debug.BuildInfo) string {
	if stamp != "" {
		return stamp
	}
	if info != nil && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "unknown"
}
