# shellcheck shell=sh
# Looking at a node. Nothing here writes.

# Prints five fields for a path that exists, each ended by SEPARATOR: the path, its link's target,
# its link's ctime, the status of what it names, and up to LIMIT bytes of content.
# describe SEPARATOR LIMIT PATH
describe() {
  [ -e "$3" ] || [ -L "$3" ] || return 0
  printf '%s%s' "$3" "$1"
  if [ -L "$3" ]; then
    readlink -m -n -- "$3"
    stat --printf "$1%.6Z$1" -- "$3" || return
  else
    printf '%s%s' "$1" "$1"
  fi
  [ ! -e "$3" ] || stat -L --printf '%f %u %g %.6Z %d:%i' -- "$3" || return
  printf %s "$1"
  [ "$2" -eq 0 ] || [ ! -f "$3" ] || head -c "$2" -- "$3" || return
  printf %s "$1"
}

# A directory and its entries, with the content of those that can be drop-ins.
# describe_directory SEPARATOR LIMIT PATH
describe_directory() {
  describe "$1" 0 "$3" || return
  for entry in "${3%/}"/* "${3%/}"/.[!.]* "${3%/}"/..?*; do
    case $entry in
      *.conf | *.toml) describe "$1" "$2" "$entry" ;;
      *) describe "$1" 0 "$entry" ;;
    esac || return
  done
}

# Prints the names of the programs that are not installed.
missing_programs() {
  for program; do command -v "$program" >/dev/null || printf '%s\n' "$program"; done
}

# Prints the paths that exist.
existing_paths() {
  for path; do [ ! -e "$path" ] || printf '%s\n' "$path"; done
}

# Prints the boot id, the PID namespace, and those of the paths that exist.
identify() {
  read -r boot </proc/sys/kernel/random/boot_id
  printf '%s\n%s\n' "$boot" "$(readlink /proc/self/ns/pid)"
  existing_paths "$@"
}

# Prints the id, the parent and the start time of a process, by default this shell.
describe_process() { cut -d ' ' -f 1,4,22 "/proc/${1:-$$}/stat"; }

count_entries() {
  set -- "$1"/*
  if [ -e "$1" ]; then echo $#; else echo 0; fi
}

# Prints the pod cgroups, of either driver, whose pod has no folder at the kubelet.
# leaked_pod_cgroups CGROUP_ROOT PODS_DIRECTORY
leaked_pod_cgroups() {
  for cgroup in "$1"/kubepods/pod* "$1"/kubepods/*/pod* "$1"/kubepods.slice/*-pod*.slice "$1"/kubepods.slice/*/*-pod*.slice; do
    uid=${cgroup##*pod}
    uid=${uid%.slice}
    # systemd's names have _ for each -.
    while [ "${uid#*_}" != "$uid" ]; do uid=${uid%%_*}-${uid#*_}; done
    [ ! -d "$cgroup" ] || [ -d "$2/$uid" ] || printf '%s\n' "$cgroup"
  done
}

count_lines() { timeout 30 "$@" | wc -l; }

# Prints the last line that a unit has logged in the past MINUTES and that holds TEXT.
# last_logged UNIT MINUTES TEXT
last_logged() {
  timeout 30 journalctl --quiet --all --output=cat --boot --since="-$2min" "_SYSTEMD_UNIT=$1" | grep -F -- "$3" | tail -n 1
}

# GRUB's settings are shell, so only a shell can tell what they come to. Runs each text as grub-mkconfig would,
# and prints the kernel command line after each, ended by NUL.
# grub_command_lines TEXT...
grub_command_lines() (
  provision_source() { eval "$1"; }
  for provision_text; do
    provision_source "$provision_text" >/dev/null
    printf '%s %s\000' "${GRUB_CMDLINE_LINUX-}" "${GRUB_CMDLINE_LINUX_DEFAULT-}"
  done
)
