# shellcheck shell=sh
# The controller's side of a run. A request whose answer was lost is sent again, so each is safe to run twice.

BUSY=75
CLOSED=76

after_request() { heartbeat; }

# store PATH BASE64: one of our own records.
store() { printf %s "$2" | base64 -d >"$1.new" && move_into_place "$1.new" "$1"; }

prepare_run() { mkdir -p "$FOLDER/old"; }

discard_run() { noted status || rm -rf -- "$FOLDER"; }

# back_up NUMBER PATH DIGEST
back_up() { expect_digest "$2" "$3" && cp -a -- "$2" "$FOLDER/old/$1" && sync -- "$FOLDER/old/$1" "$FOLDER/old"; }

# Takes the node, unless another run has opened since the plan was made, and arms the switch.
# open_run LATEST_RUN_SEEN
open_run() (
  flock 8 || exit
  latest=$(readlink "$STATE/latest")
  if [ "${latest#runs/}" = "$RUN" ]; then
    if ! status_is open || switch_is_armed; then exit 0; fi
  elif [ "${latest#runs/}" != "$1" ] || grep -qsxE 'open|undoing' "$STATE/latest/status"; then
    cat "$STATE/latest/run.json"
    exit "$BUSY"
  fi
  note_boot opened && note cmdline "$(cat /proc/cmdline)" && note status open && ln -s -f -n "runs/$RUN" "$STATE/latest" &&
    sync -- "$STATE/runs" "$STATE" "${STATE%/*}" || exit
  install_boot_units && start_switch && exit
  remove_boot_units
  note status undone
  exit 1
) 8>>"$STATE/lock"

# Runs a primitive under the node's lock, only while the run is open, and only once.
# within_run NUMBER COMMAND...
within_run() (
  flock 8 || exit
  last=0
  ! noted step || read -r last <"$FOLDER/step"
  status_is open || exit "$CLOSED"
  number=$1
  shift
  [ "$number" -gt "${last:-0}" ] || exit 0
  # However long it takes, the switch finds a fresh heartbeat when it gets the lock.
  trap heartbeat EXIT
  "$@" && echo "$number" >"$FOLDER/step"
) 8>>"$STATE/lock"

make_directory() { [ -d "$1" ] || { mkdir -m 755 -- "$1" && sync -- "${1%/*}/"; }; }

# remove_file PATH DIGEST_BEFORE
remove_file() { expect_digest "$1" "$2" && rm -- "$1" && sync -- "${1%/*}/"; }

# The note comes first, and lets one boot keep the run open.
# reboot_node trial|default
reboot_node() { noted reboot || { note reboot "$1" && ask_logind_to_reboot; }; }

commit_run() { note status committed && remove_boot_units && stop_switch; }

# Prints the undo script's log, then the run's status, with "rebooted" for an open run in its new boot.
run_state() {
  cat "$FOLDER/undo.log" 2>/dev/null
  if status_is open && noted_this_boot booted; then echo rebooted; else cat "$FOLDER/status"; fi
}

# The script runs as a service of its own, so that losing the connection cannot cut it short.
# undo_run [--if-abandoned]
undo_run() {
  if status_is open undoing; then
    systemd-run --quiet --collect --property=Type=oneshot --description="provision: undo run $RUN" \
      /bin/sh "$FOLDER/undo.sh" "$@"
  fi
  run_state
}
