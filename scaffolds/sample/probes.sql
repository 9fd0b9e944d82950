<# What is only known when the sample is built. The answers reach the query as literals. #>
<% macro size(of) -%>
thimble_has_rows(<< parts.relation(of) >>, << whole_below >><% if of.required_filter %>, << parts.any_partition(of) | jinja >><% endif %>)
<%- endmacro %>
<% macro options(of, date, filter) -%>
<% if filter %>, filter=<< filter | jinja >><% endif %><% if date.compact %>, format='%Y%m%d'<% endif %>
<%- endmacro %>
<% if large %>
{%- set large = << size(real) >> %}
<% endif %>
<% if draw and draw.may_be_view %>
{%- set by_row = << "large and " if large >>not thimble_is_table(<< this >>) %}
<% endif %>
<% if range.kind == "rolling" %>
<% if range.lead %>
<% set lead_filter = ["(" ~ range.lead.filter ~ "\n)" if range.lead.filter, parts.any_partition(range.lead.real)] | select | join(" and ") %>
{%- set lead = thimble_newest_day(<< parts.relation(range.lead.real) >>, << range.lead.date.sql | jinja >><< options(range.lead.real, range.lead.date, lead_filter) >>)<< " if large" if large >> %}
<% endif %>
{%- set window = thimble_last_days(<< this >>, << date.sql | jinja >>, << range.days >><< options(real, date, probe_filter) >><< ", lead=lead" if range.lead >><< ", finished=true" if is_view >>)<< " if large" if large >> %}
<% elif range.kind == "of_draft" %>
{%- set window = thimble_days_in(ref(<< range.draft | jinja >>), << range.column | jinja >>)<< " if large" if large >> %}
<% elif range.kind == "since_root" %>
{%- set start = thimble_days_in(ref(<< range.root | jinja >>), << range.column | jinja >>, at_least=<< range.days >><< options(real, date, none) >>).start<% if range.if_large %>

    if << size(range.if_large) >><% endif %> %}
<% elif range.kind == "since" and range.if_large %>
{%- set root_is_large = << size(range.if_large) >> %}
<% endif %>
