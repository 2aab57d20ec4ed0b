#!/bin/sh
# Run in the guest: installs the running kernel again under a newer name, through the hooks that a package runs.
set -eu
new=99.0.0-lab
cp "/boot/vmlinuz-$(uname -r)" "/boot/vmlinuz-$new"
cp "/boot/initrd.img-$(uname -r)" "/boot/initrd.img-$new"
for hook in /etc/kernel/postinst.d/zz-*; do "$hook" "$new" "/boot/vmlinuz-$new"; done
