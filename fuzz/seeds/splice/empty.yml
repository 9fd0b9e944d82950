---
models: {}
on-run-start: []
selectors:
- name: a
  default: "{{ b }}"
...
