# Only a kubelet that stops the pod runs its preStop hook; a plain shutdown just sends signals.
apiVersion: v1
kind: Pod
metadata:
  name: workload
spec:
  hostNetwork: true
  terminationGracePeriodSeconds: 30
  containers:
    - name: main
      image: lab.invalid/busybox:1
      imagePullPolicy: Never
      command: [/bin/sh, -c, "trap exit TERM; sleep 2147483647 & wait", lab-workload]
      resources:
        limits: { cpu: 200m, memory: 64Mi }
      lifecycle:
        preStop:
          exec:
            command: [/bin/sh, -c, "echo ran >/host/pre-stop"]
      volumeMounts:
        - { name: host, mountPath: /host }
  volumes:
    - name: host
      hostPath: { path: /var/tmp }
