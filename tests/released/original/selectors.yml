selectors:
  - name: everything
    default: true
    definition: {method: fqn, value: '*'}
