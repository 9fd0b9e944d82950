<# Takes the place of `default` in the project's own selector: dbt allows one default at a time. #>
<% if was is string %>
<< ("{% if target.name == " ~ sample_target | jinja ~ " %}{{ false | as_bool }}{% else %}" ~ was ~ "{% endif %}") | yaml_template >>
<% else %>
<< ("{{ (target.name != " ~ sample_target | jinja ~ ") | as_bool }}") | yaml_template >>
<% endif %>
