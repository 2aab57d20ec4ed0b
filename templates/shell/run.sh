# shellcheck shell=sh
# The controller's side of a run: claim the node, write the journal, change, commit.

BUSY=75

# The claim is a lock that this shell holds, so it ends with the connection and is never stale.
# claim HOLDER
claim() {
  # A failed `exec` would end the shell, so find out first whether the file can be written.
  mkdir -p "$STATE/runs" && touch "$STATE/claim" || return
  exec 9<"$STATE/claim"
  if ! flock --nonblock 9; then
    cat "$STATE/claim"
    return "$BUSY"
  fi
  printf '%s\n' "$1" >"$STATE/claim"
}

# store PATH BASE64: one of our own records.
store() { printf %s "$2" | base64 -d >"$1.new" && move_into_place "$1.new" "$1"; }

# prepare_run RUN
prepare_run() { mkdir "$STATE/runs/$1" "$STATE/runs/$1/old"; }

# back_up RUN NUMBER PATH
back_up() { cp -a -- "$3" "$STATE/runs/$1/old/$2" && sync -- "$STATE/runs/$1/old/$2" "$STATE/runs/$1/old"; }

# From here on, a shell that loses its controller undoes the run.
# open_run RUN
open_run() {
  set_status "$1" open && ln -s -f -n "runs/$1" "$STATE/latest" && sync -- "$STATE" "$STATE/runs" || return
  OPEN_RUN=$1
  trap 'undo_run "$OPEN_RUN" >/dev/null 2>&1' EXIT
  trap exit HUP INT PIPE TERM
}

# Runs a primitive under the node's lock, and only while the run is open.
# within_run RUN COMMAND...
within_run() (
  flock 8 || exit
  read -r status <"$STATE/runs/$1/status"
  [ "$status" = open ] || { echo "run $1 is $status" >&2; exit 1; }
  shift
  "$@"
) 8>>"$STATE/lock"

expect_digest() {
  [ "$(digest "$1")" = "$2" ] || { echo "$1 was changed by someone else during the run" >&2; return 1; }
}

make_directory() { mkdir -m 755 -- "$1"; }

# An empty MODE keeps the mode, owner and attributes of the file that is there.
# write_file PATH DIGEST_BEFORE MODE BASE64
write_file() {
  expect_digest "$1" "$2" || return
  staged=$(staging_for "$1")
  rm -f -- "$staged"
  [ -n "$3" ] || cp -a -- "$1" "$staged" || return
  printf %s "$4" | base64 -d >"$staged" || return
  [ -z "$3" ] || chmod "$3" -- "$staged" || return
  move_into_place "$staged" "$1"
}

# remove_file PATH DIGEST_BEFORE
remove_file() { expect_digest "$1" "$2" && rm -- "$1" && sync -- "${1%/*}/"; }

# Tells the undo script that putting the files back is no longer enough.
mark_activated() { : >"$STATE/runs/$1/activated" && sync -- "$STATE/runs/$1"; }

# The script runs as a service of its own, so that losing the connection cannot cut it short.
# Prints its log, then the run's status.
# undo_run RUN
undo_run() {
  read -r status <"$STATE/runs/$1/status"
  case $status in
    open | undoing)
      systemd-run --quiet --collect --property=Type=oneshot --description="provision: undo $1" \
        /bin/sh "$STATE/runs/$1/undo.sh"
      cat "$STATE/runs/$1/undo.log"
      ;;
  esac
  cat "$STATE/runs/$1/status"
}
