<# Appended to `on-run-start` in dbt_project.yml. dbt names and configures a hook as it does a model. #>
<% set config = ["schema=" ~ schema | jinja if schema, "enabled=true" if pins_enabled] | select | join(", ") %>
<% set arguments = "also=[" ~ also | map("jinja") | join(", ") ~ "]" if also else "" %>
- << (("{{ config(" ~ config ~ ") }}" if config else "") ~ "{{ thimble_guard(" ~ arguments ~ ") }}") | yaml_template >>
