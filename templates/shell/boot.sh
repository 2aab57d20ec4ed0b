# shellcheck shell=sh
# Boot loaders, and the reboot.

TRIAL_ENTRY=A-provision-trial

# update-grub overwrites grub.cfg in place, and a power cut then leaves half of it.
# regenerate_grub PATH DIGEST_TO_KEEP
regenerate_grub() {
  [ "$(digest "$1")" != "$2" ] || return 0
  staged=$(staging_for "$1")
  if cp -a -- "$1" "$staged" && run_grub_mkconfig --output="$staged"; then
    move_into_place "$staged" "$1"
  else
    rm -f -- "$staged" "$staged.new"
    return 1
  fi
}

# LANG ends up in grub.cfg, and differs between a login and the undo service.
run_grub_mkconfig() {
  said=$(LANG=C timeout 300 grub-mkconfig "$@" 2>&1 >/dev/null) && return
  printf 'grub-mkconfig failed: %s\n' "$(printf %s "$said" | tail -n 3 | tr '\n' ' ')" >&2
  return 1
}

set_kernelopts() { grub2-editenv - set "kernelopts=$1" && sync; }

# Chooses the trial entry for the next boot only.
# select_trial LOADER
select_trial() {
  case $1 in
    # If grub.cfg cannot be made anew, the trial would be a reboot for nothing.
    grub) run_grub_mkconfig && grub-reboot "$TRIAL_ENTRY" ;;
    grub-bls) grub2-reboot "$TRIAL_ENTRY" ;;
    systemd-boot)
      if bootctl list --no-pager | grep -q 'provision trial.*(default)'; then
        echo 'systemd-boot would make the trial entry its default; name one in loader.conf' >&2
        return 1
      fi
      bootctl set-oneshot "$TRIAL_ENTRY.conf"
      ;;
    raspberry-pi) echo '0 tryboot' >/run/systemd/reboot-param ;;
  esac && sync
}

deselect_trial() {
  case $1 in
    grub) grub-editenv - unset next_entry ;;
    grub-bls) grub2-editenv - unset next_entry ;;
    systemd-boot) bootctl set-oneshot '' ;;
    raspberry-pi) rm -f /run/systemd/reboot-param ;;
  esac && sync
}

# Only a request to logind waits for the kubelet's inhibitor. `systemctl reboot` goes round logind on an error,
# and can turn into a kexec, which skips the boot loader.
ask_logind_to_reboot() {
  timeout 60 busctl call org.freedesktop.login1 /org/freedesktop/login1 org.freedesktop.login1.Manager Reboot b false
}

# True while logind waits for the kubelet to stop its pods.
shutdown_has_begun() {
  [ -z "${AT_BOOT-}" ] && timeout 10 busctl get-property org.freedesktop.login1 /org/freedesktop/login1 \
    org.freedesktop.login1.Manager PreparingForShutdown 2>/dev/null | grep -q true
}
