selectors:
  - name: everything
    default: "{{ (target.name != 'sample') | as_bool }}"
    definition: {method: fqn, value: '*'}
  - name: thimble_samples # kept by `dbt-thimble sync`
    description: Makes a run on the sample target build the samples and nothing else.
    default: "{{ (target.name == 'sample') | as_bool }}"
    definition:
      method: tag
      value: thimble
