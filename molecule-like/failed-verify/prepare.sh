#!/bin/sh
# Files that the run has to edit, with modes, owners and a link that a careless restore would lose.
set -eu
mv /etc/default/kubelet /etc/default/kubelet.site
ln -s kubelet.site /etc/default/kubelet
printf '# Set by hand.\r\nKUBELET_EXTRA_ARGS="--max-pods=50 --node-labels=site=a"' >/etc/default/kubelet
chown ops:adm /etc/default/kubelet.site /var/lib/kubelet/config.yaml
chmod 640 /etc/default/kubelet.site /var/lib/kubelet/config.yaml
systemctl restart kubelet
