# The same files, and four live values in one task. No facts are gathered, and no task is spent on directories.
- hosts: all
  become: true
  gather_facts: false
  tasks:
    - ansible.builtin.copy:
        src: "{{ item.src }}"
        dest: "{{ item.dest }}"
        owner: root
        group: root
      loop: "{{ files }}"
    - ansible.builtin.shell: >-
        busctl get-property org.freedesktop.login1 /org/freedesktop/login1
        org.freedesktop.login1.Manager InhibitDelayMaxUSec &&
        stat -f -c %T /sys/fs/cgroup && cat /proc/cmdline /proc/sys/net/ipv4/ip_forward
      changed_when: false
