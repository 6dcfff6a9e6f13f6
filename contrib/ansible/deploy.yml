# Plans a saved deployment anew on each host, installs it, starts it and verifies it.
#
#   ansible-playbook -i INVENTORY deploy.yml -e deployment=$PWD/tts/tts-engine.deployment.json
#
# A host's "options" are added to those that were saved, such as "--device radeon". Its "max_rtf"
# is the highest real-time factor that passes. After a failed upgrade, the previous engine runs again.
- name: Deploy a speech engine
  hosts: all
  become: true
  gather_facts: false
  vars:
    folder: /srv/tts-preflight/{{ deployment | basename | replace('.deployment.json', '') }}
  tasks:
    - name: Make its folder
      ansible.builtin.file:
        path: "{{ folder }}"
        state: directory
        mode: "0755"

    - name: Copy the saved deployment
      ansible.builtin.copy:
        src: "{{ deployment }}"
        dest: "{{ folder }}/saved.json"
        mode: "0644"

    - name: Generate this host's files
      ansible.builtin.command: >-
        tts-preflight generate --from {{ folder | quote }}/saved.json
        --output-dir {{ folder | quote }}/files --json {{ options | default('') }}
      register: generated
      changed_when: generated.rc == 0 and (generated.stdout | from_json).changed

    - name: Install, start and verify
      ansible.builtin.command: >-
        {{ folder | quote }}/files/install.sh --start --max-rtf {{ max_rtf | default(1) | quote }}
      register: installed
      changed_when: "'nothing has changed' not in installed.stdout"
      failed_when: installed.rc not in [0, 3, 4]

    - name: Show what verify could not prove
      ansible.builtin.debug:
        var: installed.stdout_lines
      when: installed.rc | default(0) == 3

    - name: Fail if the engine is too slow
      ansible.builtin.fail:
        msg:
          - The new engine keeps running, but is too slow. To accept its speed, raise max_rtf.
          - "{{ installed.stdout_lines | select('search', 'verify.realtime') | join }}"
      when: installed.rc | default(0) == 4
