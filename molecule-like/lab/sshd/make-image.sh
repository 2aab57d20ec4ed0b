#!/bin/sh
# Run as root. Leaves root.tar: Debian with OpenSSH, no systemd, and one user for each way to log in.
set -eu
umask 022

mmdebstrap --quiet --variant=essential --include='openssh-server sudo procps tcsh' \
  --dpkgopt='path-exclude=/usr/share/doc/*' --dpkgopt='path-exclude=/usr/share/locale/*' \
  --dpkgopt='path-exclude=/usr/share/man/*' --dpkgopt=force-unsafe-io bookworm root

for user in ops noisy asks plain; do chroot root useradd --create-home --shell /bin/bash "$user"; done
chroot root useradd --create-home --shell /bin/tcsh csh
cat >root/etc/sudoers.d/lab <<END
Defaults !fqdn
ops,noisy,csh ALL=(ALL) NOPASSWD: ALL
asks ALL=(ALL) ALL
END

# It ends in a digit and no newline, so it runs into whatever is printed next.
cat >root/home/noisy/.bashrc <<'END'
echo 'stty: not a terminal' >&2
printf '\033[1mWelcome\033[0m\nYou are on node1'
END

mkdir -p root/run/sshd
cat >root/etc/ssh/sshd_config.d/lab.conf <<END
AuthorizedKeysFile /etc/ssh/authorized_keys
PasswordAuthentication no
END

tar --create --numeric-owner --file root.tar --directory root .
rm -rf --one-file-system root
