#!/bin/sh
# A tmpfs that is larger than the memory, so that much of it has to stay in swap.
set -eu
swapon "$(lab swap-file large 900M)"
mount -t tmpfs -o size=1400M none /mnt
dd if=/dev/zero of=/mnt/ballast bs=1M count=1380 status=none
