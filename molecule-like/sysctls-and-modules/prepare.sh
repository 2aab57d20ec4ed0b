#!/bin/sh
set -eu
# Nothing loads br_netfilter, so this key does not exist, and systemd-sysctl skips it without a word.
echo 'net.bridge.bridge-nf-call-iptables = 1' >/etc/sysctl.d/90-k8s.conf
# `sysctl --system` reads this file last of all.
printf '# Hardening.\nnet/ipv4/ip_forward=0\nnet.ipv4.ip_default_ttl = 70\n' >>/etc/sysctl.conf
echo 'net.ipv4.ip_local_port_range = 40000 50000' >/etc/sysctl.d/zzz-vendor.conf
systemctl restart systemd-sysctl
# As a CNI would at run time. Replaying the files would undo it.
sysctl -q net.ipv4.ip_default_ttl=71
