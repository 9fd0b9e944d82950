<# Small pieces of SQL and of dbt's Jinja that the sample models and their tests share. #>

<# A source table or a sample, as a Jinja expression. #>
<% macro relation(of) -%>
<% if of.model %>ref(<< of.model | jinja >>)<% else %>source(<< of.source | jinja >>, << of.table | jinja >>)
<%- if of.dev_path %>.replace_path(<% for part, name in of.dev_path %><< part >>=<< name | jinja >><< ', ' if not loop.last >><% endfor %>)<% endif %>
<%- endif %>
<%- endmacro %>

<# True of every row, for a table that refuses queries with no filter on its partition column. #>
<% macro any_partition(of) -%>
<% if of.required_filter %>
(<< of.required_filter >> is null or << of.required_filter >> >= << "-9223372036854775807" if of.filter_is_numeric else "'0001-01-01'" >>)
<%- endif %>
<%- endmacro %>

<# The columns of a key go under names that no table has, so that nothing needs a qualifier. #>
<% macro key_name(key, prefix, number=1) -%>
<< prefix >><< "_" ~ number if key | length > 1 >>
<%- endmacro %>

<% macro keys(key, prefix) -%>
<% for part in key %><< part | sql >> as << key_name(key, prefix, loop.index) >><< ', ' if not loop.last >><% endfor %>
<%- endmacro %>

<% macro key_names(key, prefix) -%>
<% for part in key %><< key_name(key, prefix, loop.index) >><< ', ' if not loop.last >><% endfor %>
<%- endmacro %>

<% macro equal(key, prefix) -%>
<% for part in key %><< key_name(key, prefix, loop.index) >> = << part | sql >><< ' and ' if not loop.last >><% endfor %>
<%- endmacro %>

<# The keys of a source table or a sample. #>
<% macro select_keys(of, key, prefix) -%>
select << keys(key, prefix) >> from {{ << relation(of) >> }}<% if of.required_filter %> where << any_partition(of) | sql >><% endif %>
<%- endmacro %>

<# `text` is a date, or Jinja that gives one. #>
<% macro day(text) -%>
<< warehouse.date_prefix >>'<< text >>'
<%- endmacro %>

<# Keeps a fixed share of a key's values, and every row that has none. #>
<% macro hashed(key, share) -%>
<% if key | length == 1 %>
(<< key[0] | sql >> is null or mod(<< warehouse.hash | fill(warehouse.text | fill(key[0])) | sql >>, << share.out_of >>) < << share.below >>)
<%- else %>
<% set text %><% for part in key %>coalesce(<< warehouse.text | fill(part) >>, '')<< " || '|' || " if not loop.last >><% endfor %><% endset %>
mod(<< warehouse.hash | fill(text) | sql >>, << share.out_of >>) < << share.below >>
<%- endif %>
<%- endmacro %>

<# Conditions as [sql, the Jinja variable on which it depends]. Each variable implies those
   before it, so a condition that is left out is never followed by one that is not. #>
<% macro conditions(list, first, indent='') -%>
<% for text, guard in list %>
<% if guard and (loop.first or guard != loop.previtem[1]) %>
<< indent >>{%- if << guard >> %}
<% endif %>
<< indent >><< first if loop.first else '  and' >> << text >>
<% if guard and (loop.last or guard != loop.nextitem[1]) %>
<< indent >>{%- endif %}
<% endif %>
<% endfor %>
<%- endmacro %>
