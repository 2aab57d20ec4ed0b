# shellcheck shell=sh
# A run's folder, and the file operations that the run and its undo script share.

STATE=/var/lib/provision

# use_run RUN
use_run() {
  RUN=$1
  FOLDER=$STATE/runs/$RUN
}

# The SHA-256 of a file, or "absent".
digest() {
  if [ -e "$1" ]; then
    sum=$(sha256sum <"$1") && echo "${sum%% *}"
  else
    echo absent
  fi
}

# Where a file is prepared: beside its target, so that the rename is atomic, and under a name that no
# drop-in pattern matches.
staging_for() { printf '%s/.%s.provision-new' "${1%/*}" "${1##*/}"; }

# move_into_place STAGED TARGET
move_into_place() { sync -- "$1" && mv -f -T -- "$1" "$2" && sync -- "${2%/*}/"; }

# note NAME TEXT: a durable line in the run's folder.
note() { printf '%s\n' "$2" >"$FOLDER/$1.new" && move_into_place "$FOLDER/$1.new" "$FOLDER/$1"; }

noted() { [ -e "$FOLDER/$1" ]; }

# note_boot NAME: notes which boot this is.
note_boot() { read -r boot </proc/sys/kernel/random/boot_id && note "$1" "$boot"; }

noted_this_boot() {
  noted "$1" && read -r boot </proc/sys/kernel/random/boot_id && read -r noted_boot <"$FOLDER/$1" &&
    [ "$boot" = "$noted_boot" ]
}

status_is() {
  read -r status <"$FOLDER/status" || return
  case " $* " in *" $status "*) ;; *) return 1 ;; esac
}

expect_digest() {
  [ "$(digest "$1")" = "$2" ] || { echo "$1 was changed by someone else during the run" >&2; return 1; }
}

# With no MODE, a file that is there keeps its mode, owner and attributes.
# write_file PATH DIGEST_BEFORE MODE OWNER BASE64
write_file() {
  expect_digest "$1" "$2" || return
  staged=$(staging_for "$1")
  rm -f -- "$staged"
  [ -n "$3" ] || [ "$2" = absent ] || cp -a -- "$1" "$staged" || return
  printf %s "$5" | base64 -d >"$staged" || return
  [ -z "$4" ] || chown "$4" -- "$staged" || return
  [ -z "$3" ] || chmod "$3" -- "$staged" || return
  move_into_place "$staged" "$1"
}

# A file is restored only while it holds what the run wrote.
# restore_file NUMBER PATH DIGEST_BEFORE DIGEST_AFTER
restore_file() {
  staged=$(staging_for "$2")
  rm -f -- "$staged"
  # The two digests are equal where only the mode or the owner changed.
  case $(digest "$2") in
    "$4")
      if [ "$3" = absent ]; then
        rm -- "$2" && sync -- "${2%/*}/"
      else
        cp -a -- "$FOLDER/old/$1" "$staged" && move_into_place "$staged" "$2"
      fi
      ;;
    "$3") ;;
    *)
      echo "$2 was changed by someone else, and is kept as it is" >&2
      return 1
      ;;
  esac
}
