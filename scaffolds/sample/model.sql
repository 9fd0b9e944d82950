<# One sample model: a header, the probes that its build runs first, and the query. #>
<% import "sample/parts.sql" as parts %>
<% set this = parts.relation(real) %>
<% set any_partition = parts.any_partition(real) %>
<% set user_filter = "(" ~ filter ~ ("\n" if "--" in filter else "") ~ ")" if filter else none %>
<% set probe_filter = [user_filter, any_partition] | select | join(" and ") %>
<% set large = "large" if draw and draw.may_be_small else none %>
<% include "sample/header.sql" %>
--
<% if is_draft %>
-- The rows that the sample of << id | comment >> starts from. Its followers read these,
-- and the finished sample then adds the rows that they refer to.
<% else %>
-- << id | comment >> << "is a root" if draw else "follows" >>: << reason | comment >>.
<% endif %>
<% if is_view %>
-- This is a view, so that no protected value is copied, or to keep up with such a view.
<% endif %>

{{ config(
    materialized='<< "view" if is_view else "table" >>',
<% for argument in layout %>
    << argument >>,
<% endfor %>
<% if is_view and warehouse.invoker_config %>
    << warehouse.invoker_config >>,
<% endif %>
<% set require_rows %>{{ thimble_require_rows(<< this | in_double_quotes >>, '<< "root" if draw else "follows" >>'<% if any_partition %>, << any_partition | jinja | in_double_quotes >><% endif %>) }}<% endset %>
<% set hooks = [require_rows if not allow_empty, "{{ thimble_run_as_reader() }}" if is_view and warehouse.invoker_hook] | select | join(" ") %>
<% if hooks %>
    post_hook="<< hooks >>",
<% endif %>
) }}
<% include "sample/probes.sql" %>

<% include "sample/query.sql" %>
