#!/bin/sh
# pack-image.sh VERSION ETCD-TAG PROGRAM...
# Leaves control-plane.tar: one image with all the programs, under each name that kubeadm gives a static pod's image.
set -eu
version=$1 etcd_tag=$2
shift 2

mkdir -p rootfs/bin
cp "$@" rootfs/bin/
# conda-forge's builds want the loader too, although ldd calls them static.
for library in /lib64/ld-linux-x86-64.so.2 $(ldd "$@" 2>/dev/null | sed -n 's/.*=> \(\/[^ ]*\).*/\1/p'); do
  install -D "$library" "rootfs$library"
done
tar --create --file rootfs.tar --directory rootfs .
digest=$(sha256sum rootfs.tar)

cat >image.json <<END
{"os": "linux", "architecture": "amd64", "config": {"Env": ["PATH=/bin"]},
 "rootfs": {"type": "layers", "diff_ids": ["sha256:${digest%% *}"]}}
END
cat >manifest.json <<END
[{"Config": "image.json", "Layers": ["rootfs.tar"],
  "RepoTags": ["lab.invalid/etcd:$etcd_tag", "lab.invalid/kube-apiserver:v$version",
    "lab.invalid/kube-controller-manager:v$version", "lab.invalid/kube-scheduler:v$version"]}]
END
tar --create --remove-files --file control-plane.tar manifest.json image.json rootfs.tar
rm -r rootfs
