#!/bin/sh
# Run as root. Leaves packages.tar: Debian 12's cloud-init, and all that it depends on.
set -eu
umask 022
mkdir packages
mmdebstrap --quiet --variant=extract --include=cloud-init --format=null \
  --extract-hook='sync-out /var/cache/apt/archives packages' bookworm
(cd packages && tar -cf ../packages.tar ./*.deb)
rm -rf packages
