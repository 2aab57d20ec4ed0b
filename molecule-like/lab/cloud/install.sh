#!/bin/sh
# Run in the guest.
set -eu
systemctl stop kubelet containerd
# `kubeadm join` writes these.
mv /var/lib/kubelet/config.yaml /opt/lab/
rm -rf /var/lib/kubelet/*

cd "$(mktemp -d)"
tar -xf /var/tmp/packages.tar
dpkg-query --show --showformat '${Package}\n' | while read -r name; do echo ./"$name"_*.deb; done | xargs rm -f
DEBIAN_FRONTEND=noninteractive dpkg --force-unsafe-io --no-triggers --install ./*.deb
rm -rf "$PWD" /var/tmp/packages.tar

# With one data source it looks for no other. The lab keeps its own network, users and host keys.
cat >/etc/cloud/cloud.cfg.d/99-lab.cfg <<'END'
datasource_list: [ NoCloud ]
network: {config: disabled}
users: []
disable_root: false
ssh_deletekeys: false
ssh_genkeytypes: []
apt: {preserve_sources_list: true}
growpart: {mode: 'off'}
resize_rootfs: false
locale: false
END
