# shellcheck shell=sh
# shellcheck disable=SC2034,SC2154 # AT_BOOT, now and status are shared with the files that come before this one.
# Undoing a run. Each function is safe to run twice.

# Takes the lock, and returns when it is time to undo. Exits if that time does not come.
# await_turn CONFIRM_SECONDS [--when-silent|--at-boot|--if-abandoned]
await_turn() {
  export LC_ALL=C PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin
  umask 077
  exec 8>>"$STATE/lock"
  flock 8 || exit
  case $2 in
    --when-silent) await_silence "$1" ;;
    --at-boot) at_boot ;;
    --if-abandoned) ! switch_is_armed || exit 0 ;;
  esac
}

await_silence() {
  while status_is open undoing; do
    read_uptime
    # A heartbeat that is just being written reads as empty.
    heard=0
    [ ! -e "/run/provision-$RUN" ] || read -r heard <"/run/provision-$RUN" || heard=$now
    if [ "$now" -ge $((heard + $1)) ]; then
      reason="The node heard nothing from the controller for $1 s."
      return
    fi
    flock --unlock 8
    sleep $((heard + $1 - now))
    flock 8 || exit
  done
  exit 0
}

booted_trial_entry() { grep -qF "systemd.wants=$TRIAL_UNIT" /proc/cmdline; }

at_boot() {
  # `systemctl isolate` starts the unit too.
  if noted_this_boot opened || noted_this_boot booted; then exit 0; fi
  AT_BOOT=1
  status_is open undoing || { remove_boot_units; exit 0; }
  status_is open || return 0
  reason='The node went down while the run was open.'
  if noted reboot && ! noted booted; then
    if grep -qx default "$FOLDER/reboot" || booted_trial_entry; then
      start_switch && note_boot booted && : >/run/provision-trial-guarded
      exit
    fi
    reason='The trial entry did not boot, and the node came back on its default entry.'
  fi
}

# Closes the run before anything else, so that its controller can write no more.
begin_undo() {
  status_is open undoing undo-failed || { echo "run $RUN is $status: nothing to undo"; exit 0; }
  # Whatever failed last time is tried again.
  [ "$status" != undo-failed ] || : >"$FOLDER/undo.log"
  note status undoing || exit
  exec >>"$FOLDER/undo.log" 2>&1
  [ -z "${reason-}" ] || echo "$reason"
  outcome=undone
}

# Marks the undo as failed, and goes on with the rest.
must() { "$@" || outcome=undo-failed; }

# A directory that someone has put a file in stays.
remove_directory() { [ ! -d "$1" ] || rmdir --ignore-fail-on-non-empty -- "$1"; }

default_needs_restoring() { noted default-changed && ! noted default-restored; }

default_is_restored() { [ "$outcome" != undone ] || note default-restored ''; }

# Whether this boot has the run's command line, which only another boot can take back. That is allowed once, and only
# to a run that could reboot, or early in a boot, when no pod runs yet.
must_reboot_back() {
  [ -n "${AT_BOOT-}" ] || noted reboot || return
  ! noted_this_boot opened || return
  if noted rebooted-back; then noted_this_boot rebooted-back; return; fi
  booted_trial_entry || { noted default-changed && [ "$(cat /proc/cmdline)" != "$(cat "$FOLDER/cmdline")" ]; }
}

# The undo goes on early in the next boot.
reboot_back() {
  note_boot rebooted-back || return
  ask_logind_to_reboot 2>/dev/null || SYSTEMCTL_SKIP_AUTO_KEXEC=1 SYSTEMCTL_SKIP_AUTO_SOFT_REBOOT=1 systemctl reboot
  exit 0
}

# Whether a daemon or the kernel may have seen the new files.
was_activated() { noted activated || ! noted_this_boot opened; }

finish_undo() {
  remove_boot_units
  note status "$outcome" && stop_switch && [ "$outcome" = undone ]
}
