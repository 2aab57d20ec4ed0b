ansible_user: ops
ansible_ssh_private_key_file: ~/.ssh/fleet
kube_version: "{{ wanted_version }}"
registry_password: hunter2
