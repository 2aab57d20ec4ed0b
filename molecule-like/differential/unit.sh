# shellcheck shell=sh

clear_tree() {
  for root in /etc /run /usr/local/lib /usr/lib; do
    set -- "$@" "$root"/systemd/*/probe[0-9]*.service* "$root"/systemd/*/service.d
  done
  rm -rf "$@"
}

# Prints the unit's properties and, if it starts, its process's command line and environment in base64.
# ask UNIT
ask() {
  plant_file /opt/differential/idle 'sleep 60'
  # systemd lists its directories again when the time of this one has changed.
  touch /etc/systemd/system
  systemctl start "$1" 2>&1 || true
  shown=$(systemctl show -p MainPID,LoadState,DropInPaths,SyslogIdentifier,LimitNOFILE,RestartUSec,After,Documentation "$1")
  echo "$shown"
  pid=$(echo "$shown" | sed -n 's/^MainPID=//p')
  [ "$pid" -gt 0 ] || return 0
  # The start job can end before the kernel has laid out the new program's arguments.
  while [ -e "/proc/$pid" ] && ! grep -qa /idle "/proc/$pid/cmdline"; do sleep 0.01; done
  for part in cmdline environ; do echo "$part=$(base64 -w0 "/proc/$pid/$part")"; done
  systemctl stop "$1"
}
