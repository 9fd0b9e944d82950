<# The query of a sample that keeps rows for more than one reason. #>
<% macro is_matched(group) -%>
thimble_<< group.name >>_1 is not null
<%- if group.thinning != "never" %>
<# A key with very many rows keeps a share of them. Naming the row's own key makes the warehouse draw once a row. #>
 and (<% if group.thinning == "if_repeated" %>thimble_<< group.name >>_uses < 10 or <% endif -%>
case when << group.own[0] | sql >> is not null then << warehouse.random >> end < greatest(<< share.fraction >>, 100.0 / thimble_<< group.name >>_rows, << whole_below >>.0 / thimble_<< group.name >>_total))
<%- endif %>
<%- endmacro %>
<% macro joined() -%>
from {{ << this >> }} as base
<% for group in groups %>
left join << group.name >> on << parts.equal(group.own, "thimble_" ~ group.name) >>
<% if group.thinning != "never" %>
left join << group.name >>_sizes on << parts.equal(group.own, "thimble_" ~ group.name ~ "_of") >>
<% endif %>
<% endfor %>
<%- endmacro %>
<% macro reasons(last=none) -%>
<% set ns2 = namespace(leaders=[], others=[]) %>
<% for group in groups %>
<% if group.is_own %><% set ns2.leaders = ns2.leaders + [is_matched(group)] %>
<% else %><% set ns2.others = ns2.others + [is_matched(group)] %><% endif %>
<% endfor %>
<% set alternatives = ns2.others + ([last] if last else []) %>
where << any_partition | sql ~ " and " if any_partition >>(
<% if draw or ns2.leaders %>
<% if ns.own %>
    (
<< parts.conditions([["(" ~ ns2.leaders | join(" or ") ~ ")" if ns2.leaders else "1 = 1", none]] + ns.own, "     ", "    ") >>    )
<% else %>
    << ns2.leaders | join("\n    or ") >>
<% endif %>
<% endif %>
<% for alternative in alternatives %>
    << "or " if draw or ns2.leaders or not loop.first >><< alternative >>
<% endfor %>
)
<%- endmacro %>
with << "recursive " if self_references >>
<%- for group in groups %>
<% set prefix = "thimble_" ~ group.name %>
<< group.name >> as (
    select << parts.key_names(group.own, prefix) >><< ", count(*) as " ~ prefix ~ "_uses" if group.thinning == "if_repeated" >>
    from (
<< referred_keys(group, prefix, "        ") >>    ) as referred
    group by << parts.key_names(group.own, prefix) >>
)
<%- if group.thinning != "never" %>,

<< group.name >>_sizes as (
    select << parts.key_names(group.own, prefix ~ "_of") >>, count(*) as << prefix >>_rows, sum(count(*)) over () as << prefix >>_total
    from (<< parts.select_keys(real, group.own, prefix ~ "_of") >>) as own_keys
    group by << parts.key_names(group.own, prefix ~ "_of") >>
)
<%- endif %>
<< "," if self_references or not loop.last >>

<% endfor %>
<% if self_references %>
<% set parent_key = self_references[0].parent %>
<# The parents of the rows kept so far, their parents, and so on. `union` ends on a cycle. #>
picked as (
    select <% for reference in self_references %><< parts.keys(reference.child, "thimble_parent_" ~ loop.index) >><< ", " if not loop.last >><% endfor %>

    << (joined() ~ reasons()) | indent(4) >>
),

links as (
<% for reference in self_references %>
    select << parts.keys(parent_key, "thimble_row") >>, << parts.keys(reference.child, "thimble_next") >> from {{ << this >> }}
<< "    union all\n" if not loop.last ->>
<% endfor %>
),

ancestors as (
    select << parts.key_names(parent_key, "thimble_ancestor") >>
    from (
<% for reference in self_references %>
<% set number = loop.index %>
        select <% for part in parent_key %>thimble_parent_<< number >>_<< loop.index >> as thimble_ancestor_<< loop.index >><< ", " if not loop.last >><% endfor %> from picked
<< "        union all\n" if not loop.last ->>
<% endfor %>
    ) as parents
    union
    select << parts.key_names(parent_key, "thimble_next") >>
    from links
    join ancestors on <% for part in parent_key %>thimble_ancestor_<< loop.index >> = thimble_row_<< loop.index >><< " and " if not loop.last >><% endfor %>

)

<< select("base.") >>
<< joined() >>left join ancestors on << parts.equal(parent_key, "thimble_ancestor") >>
<< reasons("thimble_ancestor_1 is not null") >>
<% else %>
<< select("base.") >>
<< joined() >><< reasons() >>
<% endif %>
