apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
# There is no API server to ask, so clients show a certificate.
address: 127.0.0.1
authentication:
  anonymous:
    enabled: false
  webhook:
    enabled: false
  x509:
    clientCAFile: /etc/kubernetes/pki/ca.crt
authorization:
  mode: AlwaysAllow
cgroupDriver: systemd
shutdownGracePeriod: 300s
shutdownGracePeriodCriticalPods: 30s
staticPodPath: /etc/kubernetes/manifests
