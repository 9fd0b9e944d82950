<# The query of a sample model.

   A row is kept for its own sake (drawn, or a child of kept rows, within the user's bounds), or
   because another sample refers to it. With one reason, that is a sample clause or a semi-join.
   With several it is left joins to distinct keys, which read the table once and work everywhere. #>
<% set is_simple = groups | length + (1 if draw else 0) == 1 and not self_references and not groups | selectattr("thinning", "!=", "never") | list %>
<% set ns = namespace(own=[]) %>
<% if user_filter %><% set ns.own = ns.own + [[user_filter | sql, none]] %><% endif %>
<% set day = date.sql | sql if date %>
<% if range.kind == "fixed" %>
<% set ends = [day ~ " >= " ~ parts.day(range.from) if range.from, day ~ " < " ~ parts.day(range.to) if range.to] %>
<% set ns.own = ns.own + [[ends | select | join(" and "), large]] %>
<% elif range.kind in ["rolling", "of_draft"] %>
<% set ns.own = ns.own + [[day ~ " >= " ~ parts.day("{{ window.start }}") ~ " and " ~ day ~ " < " ~ parts.day("{{ window.end }}"), large]] %>
<% elif range.kind == "since_root" %>
<% set ns.own = ns.own + [["(" ~ day ~ " >= " ~ parts.day("{{ start }}") ~ " or " ~ day ~ " is null)", "start"]] %>
<% elif range.kind == "since" %>
<% set ns.own = ns.own + [["(" ~ day ~ " >= " ~ parts.day(range.from) ~ " or " ~ day ~ " is null)", "root_is_large" if range.if_large]] %>
<% endif %>
<% if draw and draw.hash %>
<% set ns.own = ns.own + [[parts.hashed(draw.hash, share), large]] %>
<% elif draw and (draw.may_be_view or not draw.clause) %>
<% set ns.own = ns.own + [[warehouse.random ~ " < " ~ share.fraction, "by_row" if draw.clause else large]] %>
<% endif %>
<% set always = [[any_partition | sql, none]] if any_partition else [] %>
<% macro select_list(base) -%>
<% if columns.only %><< columns.only | map("sql") | join(",\n    ") >>
<%- elif columns.except and warehouse.star_except %><< base >><< warehouse.star_except | fill(columns.except_sql | join(", ")) | sql >>
<%- elif columns.except %>{{ thimble_columns_except(<< this >>, [<< columns.except | map("jinja") | join(", ") >>]) }}
<%- else %><< base >>*
<%- endif %>
<% if date and date.added_as %>,
    << date.sql | sql >> as << date.added_as | sql >>
<%- endif %>
<%- endmacro %>
<% macro select(base="") -%>
select<< "\n    " if columns.only or (date and date.added_as) else " " >><< select_list(base) >>
<%- endmacro %>
<% macro referred_keys(group, prefix, indent) -%>
<% for input in group.inputs %>
<< indent >><< parts.select_keys(input.of, input.key, prefix) >>
<% if not loop.last %>
<< indent >>union all
<% endif %>
<% endfor %>
<%- endmacro %>
<% if is_simple and draw %>
<% set clause_guard = [large, "not by_row" if draw.may_be_view] | select | join(" and ") %>
<% set clause %><% if draw.clause %><< "{% if " ~ clause_guard ~ " %}" if clause_guard >> << draw.clause >><< "{% endif %}" if clause_guard >><% endif %><% endset %>
<< select() >>
<% if draw.clause and warehouse.samples_after_filter and ns.own %>
from (
    select *
    from {{ << this >> }}
<< parts.conditions(always + ns.own, "where", "    ") >>)<< clause >> as thimble_base
<% elif draw.clause and large and clause_guard == large and ns.own and not always and not user_filter %>
from {{ << this >> }}
{%- if large %} << draw.clause >>
where << ns.own | map("first") | join("\n  and ") >>
{%- endif %}
<% else %>
from {{ << this >> }}<< clause >>
<< parts.conditions(always + ns.own, "where") ->>
<% endif %>
<% elif is_simple %>
with thimble_kept as (
<< referred_keys(groups[0], "thimble_key", "    ") >>)

<< select() >>
from {{ << this >> }}
<< parts.conditions([["exists (select 1 from thimble_kept where " ~ parts.equal(groups[0].own, "thimble_key") ~ ")", none]] + always + ns.own, "where") ->>
<% else %>
<% include "sample/several.sql" %>
<% endif %>
