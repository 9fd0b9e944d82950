<# Appended to `on-run-start` in dbt_project.yml. #>
- << ("{{ thimble_guard(" ~ ("also=[" ~ also | map("jinja") | join(", ") ~ "]" if also else "") ~ ") }}") | yaml_template >>
