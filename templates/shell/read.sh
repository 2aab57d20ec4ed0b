# shellcheck shell=sh
# Looking at a node. Nothing here writes.

# Prints records of three fields, each ended by SEPARATOR: what the record tells, a path, and the answer.
# `read` adds up to LIMIT bytes of content. `list` adds a directory's entries, and the content of possible drop-ins.
# describe SEPARATOR LIMIT stat|read|list:PATH...
describe() {
  separator=$1 limit=$2
  shift 2
  describe_contents "$@" || return
  # The arguments turn into paths, for one stat over all of them. Each `set` copies them all, so a listing takes only one.
  for query; do
    path=${query#*:}
    shift
    set -- "$@" "$path"
    describe_link "${query%%:*}" "$path" || return
    if [ "${query%%:*}" = list ] && [ -d "$path" ]; then
      set -- "$@" "${path%/}"/* "${path%/}"/.[!.]* "${path%/}"/..?*
      for entry in "${path%/}"/* "${path%/}"/.[!.]* "${path%/}"/..?*; do
        case $entry in
          *.conf | *.toml) describe_link read "$entry" ;;
          *) describe_link stat "$entry" ;;
        esac || return
      done
    fi
  done
  # Last, so that a file that changes meanwhile never passes for older than its content. 1 means that some are absent.
  stat --printf "changed$separator%n$separator%.6Z$separator" -- "$@" 2>/dev/null
  [ $? -le 1 ] || return
  stat -L --printf "status$separator%n$separator%f %u %g %.6Z %d:%i %h %s$separator" -- "$@" 2>/dev/null
  [ $? -le 1 ]
}

# Prints an empty `content` record for each file to read, and then the contents, all from one process. Around each of
# them it prints its own environment, which is just SEPARATOR, `=` and a NUL.
describe_contents() {
  for query; do
    shift
    path=${query#*:}
    case $query in
      read:*) [ ! -f "$path" ] || set -- "$@" "$path" /proc/self/environ ;;
      list:*)
        for entry in "${path%/}"/*.conf "${path%/}"/*.toml "${path%/}"/.*conf "${path%/}"/.*toml; do
          [ ! -f "$entry" ] || set -- "$@" "$entry" /proc/self/environ
        done
        ;;
    esac
  done
  [ $# -gt 0 ] || return 0
  # %.0s skips each second argument.
  printf "content$separator%s$separator$separator%.0s" "$@"
  env -i "$separator=" "$(command -v head)" -q -c "$limit" -- /proc/self/environ "$@"
}

describe_link() {
  [ -L "$2" ] || return 0
  record link "$2" end_of_link || return
  [ "$1" != read ] || record target "$2" readlink -n
}

# The readlink of uutils fails on a loop, where GNU's prints the link itself.
# end_of_link -- PATH
end_of_link() { readlink -m -n "$@" 2>/dev/null || printf %s "$2"; }

# record WHAT PATH COMMAND...
record() {
  printf '%s%s%s%s' "$1" "$separator" "$2" "$separator"
  subject=$2
  shift 2
  "$@" -- "$subject" && printf %s "$separator"
}

# Prints the names of the programs that are not installed.
missing_programs() {
  for program; do command -v "$program" >/dev/null || printf '%s\n' "$program"; done
}

# Prints the paths that exist.
existing_paths() {
  for path; do if [ -e "$path" ] || [ -L "$path" ]; then printf '%s\n' "$path"; fi; done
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
  timeout 30 journalctl --quiet --all --output=cat --boot --reverse --lines=10000 --since="-$2min" "_SYSTEMD_UNIT=$1" |
    grep -F -- "$3" | sed -n 1p
}

# GRUB's settings are shell, so only a shell can tell what they come to. Runs each text as grub-mkconfig would,
# and prints the kernel command line after each, ended by NUL.
# grub_command_lines TEXT...
grub_command_lines() (
  # Unlike dash, bash can go on after a syntax error in `eval`. Only then does the text not end in the added `:`.
  provision_source() {
    eval "$1

:"
    case $? in 0) ;; *) exit 2 ;; esac
  }
  for provision_text; do
    provision_source "$provision_text" >/dev/null
    printf '%s %s\000' "${GRUB_CMDLINE_LINUX-}" "${GRUB_CMDLINE_LINUX_DEFAULT-}"
  done
)

# Prints the machine's IPv4 addresses, and its IPv6 addresses as 32 hex digits.
local_addresses() {
  grep -B 1 '/32 host LOCAL' /proc/net/fib_trie | sed -n 's/.*-- //p'
  [ ! -e /proc/net/if_inet6 ] || cut -d ' ' -f 1 /proc/net/if_inet6
}

# Prints what containerd makes of a configuration. It can hold secrets, so it goes through a pipe.
# containerd_reading PROGRAM BASE64_CONFIGURATION
containerd_reading() {
  printf %s "$2" | base64 -d | timeout 30 "$1" --config /dev/stdin --log-level=error config dump
}

# Prints the headers of an answer, and curl's exit status. The options can hold secrets, so they go through a pipe.
# http_headers BASE64_CURL_OPTIONS
http_headers() {
  printf %s "$1" | base64 -d |
    curl -q --config - --silent --show-error --globoff --max-time 20 --dump-header - --output /dev/null 2>&1
  echo "exit $?"
}

# Prints what a service has logged lately above the level of information, and the pods that it has turned away, each
# line after its uptime. However large the journal is, only its last lines are read.
# recent_trouble JOURNAL_MATCH
recent_trouble() {
  logged=$(timeout 30 journalctl --quiet --all --no-hostname --output=short-monotonic --boot --lines=10000 "$1") || return
  printf '%s\n' "$logged" |
    sed -E '/"Pod admission denied"/b; /^[^:]*: (I[0-9]{4} |time="[^"]*" level=(info|debug|trace) )/d' | tail -n 1500 | cut -c 1-3000
}

# Succeeds if a process has a Unix socket open. A child counts too, since the process may be a wrapper.
# holds_socket PID PATH
holds_socket() {
  sockets=$(sed -n "s|.* \([0-9][0-9]*\) $2\$|socket:[\1]|p" /proc/net/unix)
  [ -n "$sockets" ] || return
  for holder in "$1" $(cat "/proc/$1/task/$1/children" 2>/dev/null); do
    ls -ln "/proc/$holder/fd" 2>/dev/null || :
  done | grep -qF -- "$sockets"
}

# Prints the certificates in a file, without a key that shares it.
certificates_in() { sed -n '/^-----BEGIN CERTIFICATE-----/,/^-----END CERTIFICATE-----/p' "$1"; }

# Prints "LINE:KEY: VALUE" for the server and each file that a kubeconfig names, and none of its secrets.
kubeconfig_names() {
  grep -noE "(server|certificate-authority|client-certificate|client-key|tokenFile)\"?: *[\"']?[^ \"',}]+" "$1"
}
