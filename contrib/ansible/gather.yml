# Saves each host's census, for "tts-preflight fleet censuses". It changes nothing on a host.
#
#   ansible-playbook -i INVENTORY gather.yml -e censuses=$PWD/censuses [-e 'options="--user tts --measure"']
- name: Gather censuses
  hosts: all
  become: true
  gather_facts: false
  tasks:
    - name: Take the census
      ansible.builtin.command: tts-preflight census --json --wake {{ options | default('--rootful') }}
      register: census
      changed_when: false
      check_mode: false

    # Every census has a new timestamp, so saving one is not reported as a change.
    - name: Save it here
      ansible.builtin.copy:
        content: "{{ census.stdout }}\n"
        dest: "{{ censuses }}/{{ inventory_hostname }}.json"
        mode: "0644"
      delegate_to: localhost
      become: false
      changed_when: false
