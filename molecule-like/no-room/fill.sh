#!/bin/sh
# Takes every block of the root file system, root's own reserve too.
for size in 256M 16M 1M 64K 4K; do
  while fallocate --length "$size" "$(mktemp /var/tmp/filler.XXXXXX)"; do :; done
done 2>/dev/null
! head -c 8192 /dev/zero >/var/tmp/filler.last 2>/dev/null
