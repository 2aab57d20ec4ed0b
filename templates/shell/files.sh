# shellcheck shell=sh
# The file operations that a run and its undo script share. Each is atomic and durable.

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

expect_digest() {
  [ "$(digest "$1")" = "$2" ] || { printf '%s\n' "$1 was changed by someone else during the run" >&2; return 1; }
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

# A file is restored only while it holds what the run wrote. What is in /run goes with the next boot anyway.
# can_restore PATH DIGEST_BEFORE DIGEST_AFTER
can_restore() {
  holds=$(digest "$1")
  case $holds in "$2" | "$3") return 0 ;; esac
  case $1 in /run/*) return 0 ;; esac
  printf '%s\n' "$1 was changed by someone else, and is kept as it is" >&2
  return 1
}

# restore_file NUMBER PATH DIGEST_BEFORE DIGEST_AFTER
restore_file() {
  staged=$(staging_for "$2")
  rm -f -- "$staged"
  can_restore "$2" "$3" "$4" || return
  # The two digests are equal where only the mode or the owner changed.
  [ "$holds" = "$4" ] || return 0
  if [ "$3" = absent ]; then
    rm -- "$2" && sync -- "${2%/*}/"
  else
    # On a full disk there is still room for a link.
    { cp -a -- "$FOLDER/old/$1" "$staged" || ln -f -- "$FOLDER/old/$1" "$staged"; } && move_into_place "$staged" "$2"
  fi
}
