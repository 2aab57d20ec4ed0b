#!/bin/sh
# Run in the guest, while it still boots through the BIOS.
set -eu
mkfs.vfat /dev/vda3
mkdir -p /boot/efi
echo '/dev/vda3 /boot/efi vfat umask=0077 0 2' >>/etc/fstab
mount /boot/efi
echo 'root=LABEL=root ro norandmaps console=ttyS0 quiet' >/etc/kernel/cmdline
bootctl install --no-variables
kernel-install add "$(uname -r)" "/boot/vmlinuz-$(uname -r)" "/boot/initrd.img-$(uname -r)"
