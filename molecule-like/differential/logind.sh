# shellcheck shell=sh

clear_tree() {
  for root in /etc /run /usr/local/lib /usr/lib; do
    set -- "$@" "$root/systemd/logind.conf" "$root/systemd/logind.conf.d"
  done
  rm -rf "$@"
}

ask() {
  systemctl --version
  pid=$(systemctl show --value -p MainPID systemd-logind)
  [ "$pid" -gt 0 ]
  kill -s HUP "$pid"
  # logind has one thread. Once it has taken the signal, it answers nothing until it has read its files.
  while grep -q '^ShdPnd:.*[13579bdf]$' "/proc/$pid/status"; do sleep 0.01; done
  busctl get-property org.freedesktop.login1 /org/freedesktop/login1 org.freedesktop.login1.Manager InhibitDelayMaxUSec
}
