# shellcheck shell=sh

clear_tree() { :; }

# Prints TOML. The working directory is that of a service, since relative patterns start there.
# ask MAIN_FILE
ask() {
  cd / || return
  echo "# $(containerd --version)"
  containerd --config "$1" config dump 2>/tmp/dump.log || printf '%s\n# failed\n' "$(cat /tmp/dump.log)"
}
