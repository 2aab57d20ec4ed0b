#!/bin/sh
# Run as root: private-docker.sh UID GID COMMAND...
# Runs the command as that user beside a Docker engine of its own. Both are in a new network namespace,
# so the engine's bridge and ports never touch the machine's network.
set -eu
uid=$1 gid=$2
shift 2

# Not /tmp, which may be in memory.
state=$(mktemp -d /var/tmp/provision-docker.XXXXXX)
chmod 711 "$state"
namespace=${state##*/}
engine=''

clean_up() {
  trap '' HUP INT TERM
  set +e
  # The engine stops its containers as it goes.
  [ -z "$engine" ] || { kill "$engine" && wait "$engine"; } 2>/dev/null
  # Whatever else is in the namespace was started from here.
  for pid in $(ip netns pids "$namespace"); do kill -KILL "$pid" 2>/dev/null; done
  ip netns delete "$namespace"
  rm -rf --one-file-system "$state"
}
trap clean_up EXIT
trap 'exit 129' HUP
trap 'exit 130' INT
trap 'exit 143' TERM

ip netns add "$namespace"
ip -netns "$namespace" link set lo up

# nsenter, because `ip netns exec` would hide the cgroup mounts. setsid keeps Ctrl-C from the engine.
setsid nsenter --net="/run/netns/$namespace" unshare --mount sh "$(dirname "$0")/dockerd.sh" "$state" \
  >"$state/log" 2>&1 &
engine=$!

tries=300
until grep -qs 'API listen on' "$state/log"; do
  if [ $((tries -= 1)) -eq 0 ] || ! kill -0 "$engine" 2>/dev/null; then
    echo 'lab: dockerd did not start:' >&2
    tail -n 20 "$state/log" >&2
    exit 1
  fi
  sleep 0.2
done
chown "$uid" "$state/docker.sock"
install -d -m 700 -o "$uid" "$state/tmp"

# In the background, since a shell runs no trap while a command is in the foreground.
nsenter --net="/run/netns/$namespace" setpriv --reuid "$uid" --regid "$gid" --init-groups \
  env TMPDIR="$state/tmp" DOCKER_HOST="unix://$state/docker.sock" TESTCONTAINERS_HOST_OVERRIDE=127.0.0.1 "$@" &
wait $!
