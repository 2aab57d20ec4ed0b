#!/bin/sh
# Run in the guest. With no registry in reach, busybox stands in for the sandbox image and the workload.
set -eu
grub-install /dev/vda
update-grub

cd "$(mktemp -d)"
mkdir -p rootfs/bin
cp /bin/busybox rootfs/bin/
for applet in sh sleep; do ln -s busybox "rootfs/bin/$applet"; done
tar -C rootfs -cf rootfs.tar .
digest=$(sha256sum rootfs.tar)

# Like the real pause, the sandbox ends on SIGTERM.
cat >image.json <<END
{"os": "linux", "architecture": "amd64",
 "config": {"Entrypoint": ["/bin/sh", "-c", "trap exit TERM; sleep 2147483647 & wait"]},
 "rootfs": {"type": "layers", "diff_ids": ["sha256:${digest%% *}"]}}
END
cat >manifest.json <<END
[{"Config": "image.json", "Layers": ["rootfs.tar"],
  "RepoTags": ["lab.invalid/busybox:1", "$(containerd config dump | sed -n 's/.*sandbox_image = "\(.*\)"/\1/p')"]}]
END
tar -c manifest.json image.json rootfs.tar | ctr --namespace k8s.io images import -
