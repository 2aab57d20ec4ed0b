#!/bin/sh
# The container's first process. Opens what is the container's own, covers what is the machine's, and becomes systemd.
set -eu

# Only in a private cgroup namespace do the mounts below show nothing but the container's own subtree.
if grep -qv ':/$' /proc/self/cgroup; then
  echo 'boot: the container needs a private cgroup namespace' >&2
  exit 1
fi

# Version 1 has a mount for each hierarchy, version 2 a single one. `bind` changes the mount and not the file system.
findmnt --list --noheadings --types cgroup,cgroup2 --output TARGET | while read -r hierarchy; do
  mount -o remount,bind,rw "$hierarchy"
done

# These belong to the container's network namespace. The rest of /proc/sys stays read-only.
mount --bind /proc/sys/net /proc/sys/net
mount -o remount,bind,rw /proc/sys/net
# Two reach further: a write to the first can load a module, and the second is one switch for the whole machine.
for key in /proc/sys/net/ipv4/tcp_congestion_control /proc/sys/net/netfilter/nf_hooks_lwtunnel; do
  [ ! -e "$key" ] || mount --bind -o ro "$key" "$key"
done

# cover PATH CONTENT
cover() {
  file=/run/lab/$(echo "$1" | tr / _)
  echo "$2" >"$file"
  mount --bind -o ro "$file" "$1"
}

# The kubelet writes each of these unless it finds the value that it wants.
mkdir /run/lab
cover /proc/sys/vm/overcommit_memory 1
cover /proc/sys/vm/panic_on_oom 0
cover /proc/sys/kernel/panic 10
cover /proc/sys/kernel/panic_on_oops 1
cover /proc/sys/kernel/keys/root_maxkeys 1000000
cover /proc/sys/kernel/keys/root_maxbytes 25000000
cover /proc/swaps "$(head -n 1 /proc/swaps)"
: >/dev/kmsg

# systemd does this on a real machine only.
mount --make-rshared /

exec env container=docker /lib/systemd/systemd
