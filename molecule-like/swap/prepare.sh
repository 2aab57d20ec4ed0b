#!/bin/sh
# Swap from four sources. systemd finds the GPT partition by its type, but only once fstab names no swap.
set -eu
printf '# Added with the disk.\n%s none swap sw,pri=7 0 0\n' "$(lab swap-file fstab)" >>/etc/fstab

printf '[Swap]\nWhat=%s\n[Install]\nWantedBy=swap.target\n' "$(lab swap-file unit)" \
  >'/etc/systemd/system/var-swap\x2dunit.swap'
systemctl enable --quiet 'var-swap\x2dunit.swap'

printf '[zram0]\nzram-size = 32\n' >/etc/systemd/zram-generator.conf

echo 'size=32MiB, type=swap' | sfdisk --quiet --append --no-reread --no-tell-kernel /dev/vda
partx --update /dev/vda
mkswap --quiet /dev/vda4
echo '/dev/vda4 none swap sw 0 0' >>/etc/fstab
