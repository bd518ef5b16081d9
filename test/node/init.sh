#!/usr/bin/env bash
# The first process in the node's namespaces. It gives the node its own view of the machine, and then waits for its
# standard input to close. When it ends, the kernel ends everything else in them, and every mount and device goes too.
# Usage: init.sh STATE_FOLDER ADDRESS
set -euo pipefail
if [ $$ != 1 ]; then
  echo 'this changes mounts and routes, so it runs only as the first process of new namespaces' >&2
  exit 1
fi
cd "$1"
hostname node

# Folders that a node writes to.
mkdir var-lib var-log etc etc-work sysctl
mount --bind var-lib /var/lib
mount --bind var-log /var/log
mount -t tmpfs tmpfs /run
mount -t overlay overlay -o "lowerdir=/etc,upperdir=$PWD/etc,workdir=$PWD/etc-work" /etc

# Mounted afresh, each cgroup hierarchy starts at the node's own group.
mount -t sysfs -o ro sysfs /sys
mount -t tmpfs tmpfs /sys/fs/cgroup
while IFS=: read -r _ controllers _; do
  folder=/sys/fs/cgroup/${controllers#name=}
  case $controllers in
    '') mkdir "${folder}unified" && mount -t cgroup2 cgroup2 "${folder}unified" ;;
    name=*) mkdir "$folder" && mount -t cgroup -o "none,$controllers" cgroup "$folder" ;;
    *) mkdir "$folder" && mount -t cgroup -o "$controllers" cgroup "$folder" ;;
  esac
done </proc/self/cgroup

# Only the network's settings belong to a namespace. The kubelet insists on writing six others, so it gets copies.
mount --bind /proc/sys /proc/sys
mount --bind /proc/sys/net /proc/sys/net
mount -o remount,bind,ro /proc/sys
for setting in kernel/{panic,panic_on_oops,keys/root_maxkeys,keys/root_maxbytes} vm/{overcommit_memory,panic_on_oom}; do
  [ -e "/proc/sys/$setting" ] || continue
  copy=sysctl/${setting##*/}
  cat "/proc/sys/$setting" >"$copy"
  mount --bind "$copy" "/proc/sys/$setting"
done
# The kubelet's mounts must reach containers. They still cannot leave this namespace, which began as private.
mount --make-rshared /

# Kubernetes wants a default route. This one ends at a bridge with no port.
ip link set lo up
ip link add uplink up type bridge
ip address add "$2/24" dev uplink
ip route add default dev uplink
echo 1 >/proc/sys/net/ipv4/ip_forward

echo ready
cat >/dev/null
