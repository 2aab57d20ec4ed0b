#!/bin/sh
# A service that reads its file once, at start, and exits a moment later if it does not like it.
set -eu
printf 'old\n' >/etc/agent.conf
chown ops:adm /etc/agent.conf
chmod 664 /etc/agent.conf
cat >/etc/systemd/system/agent.service <<'END'
[Service]
ExecStart=sh -c 'cp /etc/agent.conf /run/agent.seen; sleep 2; ! grep broken /run/agent.seen && exec sleep infinity'
END
systemctl start agent
