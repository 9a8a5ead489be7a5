# shellcheck shell=bash disable=SC2154 # hack/lib.sh sets the variables
# Gives each node of the native cluster a cgroup subtree, so that its kubelet sees and changes nothing else.

# enter_cgroups NAME moves the calling shell into a new child of each of its cgroups.
enter_cgroups() {
  local self=$BASHPID memberships hierarchy path parent
  memberships=$(</proc/self/cgroup)
  while IFS=: read -r _ hierarchy path; do
    hierarchy=${hierarchy#name=}
    parent=/sys/fs/cgroup/${hierarchy:-unified}${path%/}
    [ -d "$parent" ] || continue
    mkdir -p "$parent/$1"
    echo "$parent/$1" >>"$state/cgroups"
    if [ "$hierarchy" = cpuset ]; then
      cat "$parent/cpuset.cpus" >"$parent/$1/cpuset.cpus"
      cat "$parent/cpuset.mems" >"$parent/$1/cpuset.mems"
    fi
    echo "$self" >"$parent/$1/cgroup.procs"
  done <<<"$memberships"
}

remove_cgroup() { [ ! -d "$1" ] || find "$1" -depth -type d -exec rmdir {} +; }

# remove_cgroups [NAME] removes the cluster's cgroups, or those with the name, once their processes have ended.
remove_cgroups() {
  local cgroup
  [ -f "$state/cgroups" ] || return 0
  while read -r cgroup; do
    [[ $cgroup != *"${1:-}" ]] || await 30 "the processes in $cgroup to end" remove_cgroup "$cgroup"
  done <"$state/cgroups"
}
