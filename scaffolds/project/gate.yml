<# Spliced into dbt_project.yml, below `models` and the project's name. #>
<< folder >>: # kept by `dbt-thimble sync`
  +enabled: << ("{{ (target.name == " ~ sample_target | jinja ~ ") | as_bool }}") | yaml_template >>
  +materialized: table
  +tags: [<< (["thimble"] + tags) | map("yaml_template") | join(", ") >>]
<% for key, value in pinned | items %>
  << ("+" ~ key) | yaml_template >>: << value | yaml_template >>
<% endfor %>
<% for folder, schema in schemas | items %>
  << folder | yaml >>:
    +schema: << schema | yaml >>
<% endfor %>
