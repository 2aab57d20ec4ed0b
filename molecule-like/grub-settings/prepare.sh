#!/bin/sh
# The operator's parameter is in /etc/default/grub. The image's file and a provider's both assign the variable afresh.
set -eu
sed -i '/^GRUB_CMDLINE_LINUX_DEFAULT=/s/"$/ systemd.unified_cgroup_hierarchy=0"/' /etc/default/grub
printf '# From the provider.\nGRUB_CMDLINE_LINUX_DEFAULT="console=ttyS0 consoleblank=0 quiet psi=0"\n' \
  >/etc/default/grub.d/provider.cfg
update-grub
