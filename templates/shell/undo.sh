# shellcheck shell=sh
# Undoing the run named by RUN. Each function is safe to run twice.

# Closes the run before anything else, so that its controller can write no more.
begin_undo() {
  export LC_ALL=C PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin
  umask 077
  exec 8>>"$STATE/lock"
  flock 8 || exit
  read -r status <"$STATE/runs/$RUN/status"
  case $status in
    open | undoing | undo-failed) ;;
    *) echo "run $RUN is $status: nothing to undo"; exit 0 ;;
  esac
  set_status "$RUN" undoing || exit
  exec >"$STATE/runs/$RUN/undo.log" 2>&1
  outcome=undone
}

# A file is restored only while it holds what the run wrote.
# restore_file NUMBER PATH DIGEST_BEFORE DIGEST_AFTER
restore_file() {
  staged=$(staging_for "$2")
  rm -f -- "$staged"
  case $(digest "$2") in
    "$3") ;;
    "$4")
      if [ "$3" = absent ]; then
        rm -- "$2" && sync -- "${2%/*}/"
      else
        cp -a -- "$STATE/runs/$RUN/old/$1" "$staged" && move_into_place "$staged" "$2"
      fi || outcome=undo-failed
      ;;
    *)
      echo "$2 was changed by someone else, and is kept as it is"
      outcome=undo-failed
      ;;
  esac
}

# A directory that someone has put a file in stays.
remove_directory() { [ ! -d "$1" ] || rmdir --ignore-fail-on-non-empty -- "$1"; }

was_activated() { [ -e "$STATE/runs/$RUN/activated" ]; }

finish_undo() { set_status "$RUN" "$outcome" && [ "$outcome" = undone ]; }
