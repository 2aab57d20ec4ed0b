#!/bin/sh
# Installed in the guest as `site`: the part of a node that generated trials change, read without the product.
set -eu

pool() { find /etc/site/ /srv/real/ -type f ! -name '.*' | sort; }

case $1 in
  install)
    ip link add d0 type veth peer name d1
    for unit in one two; do
      printf '[Service]\nExecStartPre=/usr/local/bin/site load %s\nExecStart=/bin/sleep infinity\n' "$unit" \
        >"/etc/systemd/system/$unit.service"
    done
    ln -s one.service /etc/systemd/system/first.service
    ln -s /srv/real /etc/linked
    systemctl daemon-reload
    ;;
  clear)
    rm -rf /etc/site /srv/real /var/lib/provision /etc/sysctl.d/*provision* /etc/sysctl.conf
    mkdir /etc/site /srv/real
    : >/etc/sysctl.conf
    sysctl -q net.ipv4.ipfrag_low_thresh=3145728 net.ipv4.ipfrag_high_thresh=4194304
    ;;
  restart)
    systemctl reset-failed one two 2>/dev/null || true
    systemctl restart one two
    ;;
  # What a unit has read as it started.
  load) pool | xargs -r md5sum | sed "s/^/$2 runs with /" >"/run/site-$2" ;;
  digest)
    set -- /etc/site /etc/linked /srv/real /etc/sysctl.conf /etc/sysctl.d /etc/systemd/system /etc/kubernetes \
      /var/lib/kubelet/config.yaml
    find "$@" -type f -printf 'file %m %U:%G %n %p\n' -o -printf '%y %l %p\n'
    find "$@" -type f -exec md5sum {} +
    getfattr --recursive --physical --no-dereference --absolute-names --dump --match=- --encoding=hex "$@" |
      awk '/^# file: /{file=$3; next} NF{print "attribute", $0, file}'
    sysctl --all --pattern 'forward|accept_redirects|ipfrag_.*thresh|default_ttl|tcp_keepalive_time' 2>/dev/null
    cat /run/site-one /run/site-two
    systemctl is-active one two kubelet containerd | xargs echo units
    echo "pod $(lab pod-pid)"
    echo "switches $(systemctl list-units --no-legend 'provision-switch-*' | wc -l)"
    ;;
esac
