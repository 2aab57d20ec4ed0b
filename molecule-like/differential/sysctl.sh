# shellcheck shell=sh

clear_tree() {
  rm -rf /etc/sysctl.conf /etc/sysctl.d /run/sysctl.d /usr/local/lib/sysctl.d /usr/lib/sysctl.d
}

# ask KEY...
ask() {
  for program in /usr/lib/systemd/systemd-sysctl 'sysctl --system'; do
    printf '%s = 77\n' "$@" | sysctl -q -p -
    # Both fail over a bad line or file. What counts is what they leave in the kernel.
    $program >/dev/null 2>&1 || true
    sysctl -n "$@"
  done
}
