<# What `init` writes. In a file that is there already, only the keys that it lacks are added. #>
<% if is_new %>
# Your choices for dbt-thimble. Joins, roles and dates are inferred on every run: `dbt-thimble plan`
# shows them, and `dbt-thimble sync` applies a change here.

<% endif %>
<% if adapter is defined %>
adapter: << adapter | yaml >>
<% endif %>
<% if dev_targets is defined %>
dev_targets: [<< dev_targets | map("yaml_template") | join(", ") >>] # only these read samples
<% endif %>
<% if opt_in_targets is defined %>
opt_in_targets: [<< opt_in_targets | map("yaml_template") | join(", ") >>] # and these only with DBT_THIMBLE=on, as production may use them too
<% endif %>
<% if dev_owns is defined %>
dev_owns: [<< dev_owns | map("yaml_template") | join(", ") >>] # only dev writes there, so sampled rows may go there
<% endif %>
<% if switch is defined %>
switch: << switch >> # replaces source(), to reach the packages that read your sources
<% endif %>
<% if sample_schema is defined %>
sample_schema: << sample_schema | yaml_template >>
<% endif %>
<% if sample_database is defined %>
sample_database: << sample_database | yaml_template >>
<% endif %>
<% if targets is defined %>
targets: # from profiles.yml, to tell dev's own places from those of other targets
<% for name, place in targets | items %>
  << name | yaml_template >>: {<% for key, value in place | items %><< key >>: << value | yaml_template >><< ", " if not loop.last >><% endfor %>}
<% endfor %>
<% endif %>
<% if select is defined %>
select: [<< select | map("yaml_template") | join(", ") >>] # all other tables stay whole
<% endif %>
<% if is_new %>

<% endif %>
<% if by is defined %>
by: << "rows" if by == ["rows"] else by | yaml_template >>
<% elif is_new %>
# by: [source.customers(id)] # the entities to draw, or `rows`
<% endif %>
<% if percent is defined or is_new %>
<< "# " if percent is undefined >>percent: << percent | default(5) >>
<% endif %>
<% if window is defined or is_new %>
<< "# " if window is undefined >>window: << window | default("90 days") >> # or {from: 2024-01-01, to: 2024-04-01}, or all
<% endif %>
<% if is_new %>

# tables:
#   source.table: {role: root, date: created_at, percent: 30}
# joins:
#   - source.child(parent_id) -> source.parent(id)
<% endif %>
