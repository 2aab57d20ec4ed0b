# shellcheck shell=sh
# containerd's CRI with nothing but curl: a gRPC call is an HTTP/2 POST of one length-prefixed message.

# cri_call SOCKET METHOD SECONDS, with the message on stdin.
cri_call() {
  curl -q --silent --show-error --noproxy '*' --max-time "$3" --http2-prior-knowledge --unix-socket "$1" \
    --header 'content-type: application/grpc' --header 'te: trailers' \
    --data-binary @- "http://localhost/runtime.v1.RuntimeService/$2"
}

# cri_status SOCKET: the verbose status, which holds the configuration that the daemon runs with.
cri_status() {
  printf '\000\000\000\000\002\010\001' | cri_call "$1" Status 10
}

# Prints "LAYOUT ID" for each running runc container of the kubelet's, sandboxes included.
# list_containers STATE_DIRECTORY
list_containers() {
  for bundle in "$1"/io.containerd.runtime.v2.task/k8s.io/*; do
    [ -s "$bundle/init.pid" ] || continue
    shim=runc
    [ ! -s "$bundle/shim-binary-path" ] || read -r shim <"$bundle/shim-binary-path"
    case $shim in *runc*) ;; *) continue ;; esac
    read -r pid <"$bundle/init.pid"
    id=${bundle##*/}
    while read -r cgroup; do
      case $cgroup in
        *"-$id.scope"*) echo "systemd $id" ;;
        *":cri-containerd:$id"*) echo "mixed $id" ;;
        *"/$id"*) echo "cgroupfs $id" ;;
        *) continue ;;
      esac
      break
    done 2>/dev/null <"/proc/$pid/cgroup"
  done
  return 0
}
