<# The query of a sample that keeps rows for more than one reason. Each group of matches has a table
   of keys, `thimble_kept`, and a prefix for its columns. Both are numbered if there are several. #>
<% macro kept(index) %>thimble_kept<< "_" ~ index if groups | length > 1 >><% endmacro %>
<% macro prefix(index) %>thimble_key<< index if groups | length > 1 >><% endmacro %>
<% macro is_matched(group, key) -%>
<< parts.key_name(group.own, key) >> is not null
<%- if group.thinning != "never" %>
<# A key with very many rows keeps a share of them. Naming the row's own key makes the warehouse draw
   once a row. The numbers are floats, since Trino rounds a quotient of decimals. #>
 and (
    << key ~ "_uses < 10 or " if group.thinning == "if_repeated" >>case when << group.own[0] | sql >> is not null then << warehouse.random >> end
        < greatest(<< share.fraction >>, 100e0 / << key >>_rows, << whole_below >>e0 / << key >>_total)
)
<%- endif %>
<%- endmacro %>
<% macro joined() -%>
from {{ << this >> }} as thimble_base
<% for group in groups %>
left join << kept(loop.index) >> on << parts.equal(group.own, prefix(loop.index)) >>
<% if group.thinning != "never" %>
left join << kept(loop.index) >>_sizes on << parts.equal(group.own, prefix(loop.index) ~ "_of") >>
<% endif %>
<% endfor %>
<%- endmacro %>
<# The `where` clause: the row's own reasons within its bounds, or any other reason. #>
<% macro reasons(last=none) -%>
<% set found = namespace(own=[], others=[]) %>
<% for group in groups %>
<% if group.is_own %><% set found.own = found.own + [is_matched(group, prefix(loop.index))] %>
<% else %><% set found.others = found.others + [is_matched(group, prefix(loop.index))] %><% endif %>
<% endfor %>
<% set others = found.others + ([last] if last else []) %>
<% set follows = "(" ~ found.own | join(" or ") ~ ")" if found.own | length > 1 else found.own[0] %>
<% set own = ([[follows, none]] if follows else []) + ns.own if draw or follows else [] %>
<% if ns.own and not others %>
<< parts.conditions(always + own, "where") ->>
<% else %>
<# A root that is copied whole has no condition at all. #>
<% set guard = own[0][1] if own %>
<% set bounded %>(
<% if guard %>
    << own | map("first") | join("\n    and ") >>
<% else %>
<< parts.conditions(own, "     ", "  ") >>
<%- endif %>
)<% endset %>
<% set any = (([bounded] if ns.own and own else found.own) + others) | join("\nor ") %>
<< parts.conditions(always + [["(\n    " ~ any | indent(4) ~ "\n)" if always else any, guard]], "where") ->>
<% endif %>
<%- endmacro %>
with << "recursive " if self_references >>
<%- for group in groups %>
<% set key = prefix(loop.index) %>
<< kept(loop.index) >> as (
    select << parts.key_names(group.own, key) >><< ", count(*) as " ~ key ~ "_uses" if group.thinning == "if_repeated" >>
    from (
<< referred_keys(group, key, "        ") >>    ) as referred
    group by << parts.key_names(group.own, key) >>
)
<%- if group.thinning != "never" %>,

<< kept(loop.index) >>_sizes as (
    select << parts.key_names(group.own, key ~ "_of") >>, count(*) as << key >>_rows, sum(count(*)) over () as << key >>_total
    from (<< parts.select_keys(real, group.own, key ~ "_of") >>) as own_keys
    group by << parts.key_names(group.own, key ~ "_of") >>
)
<%- endif %>
<< "," if self_references or not loop.last >>

<% endfor %>
<% if self_references %>
<% set parent_key = self_references[0].parent %>
<# The parents of the rows kept so far, their parents, and so on. `union` ends on a cycle. #>
picked as (
    select <% for reference in self_references %><< parts.keys(reference.child, "thimble_parent" ~ loop.index) >><< ", " if not loop.last >><% endfor %>

    << (joined() ~ reasons()) | indent(4) >>
),

links as (
<% for reference in self_references %>
    select << parts.keys(parent_key, "thimble_row") >>, << parts.keys(reference.child, "thimble_next") >> from {{ << this >> }}
<< "    union all\n" if not loop.last ->>
<% endfor %>
),

thimble_ancestors (<< parts.key_names(parent_key, "thimble_ancestor") >>) as (
    select *
    from (
<% for reference in self_references %>
        select << parts.key_names(parent_key, "thimble_parent" ~ loop.index) >> from picked
<< "        union all\n" if not loop.last ->>
<% endfor %>
    ) as parents
    union
    select << parts.key_names(parent_key, "thimble_next") >>
    from links
    join thimble_ancestors on <% for part in parent_key %><< parts.key_name(parent_key, "thimble_ancestor", loop.index) >> = << parts.key_name(parent_key, "thimble_row", loop.index) >><< " and " if not loop.last >><% endfor %>

)

<< select("thimble_base.") >>
<< joined() >>left join thimble_ancestors on << parts.equal(parent_key, "thimble_ancestor") >>
<< reasons(parts.key_name(parent_key, "thimble_ancestor") ~ " is not null") ->>
<% else %>
<< select("thimble_base.") >>
<< joined() >><< reasons() ->>
<% endif %>
