<# Appended to `selectors` in selectors.yml. #>
- name: thimble_samples # kept by `dbt-thimble sync`
  description: Makes a run on the sample target build the samples and nothing else.
  default: << ("{{ (target.name == " ~ sample_target | jinja ~ ") | as_bool }}") | yaml_template >>
  definition:
    union:
      - intersection: ["tag:thimble", << ("package:" ~ project) | yaml >>]
<% for model in also %>
      - << ("fqn:" ~ model) | yaml >>
<% endfor %>
