<# What a call of source() becomes. `arguments` is the user's own text, from `(` to `)`. #>
<% if form == "inline" -%>
<< "(" if not alone >>source(<< sample_source >>, << table >>) if use_samples() else source<< arguments >><< ")" if not alone >>
<%- else -%>
<< qualifier ~ "source_or_sample" if form == "macro" else "source" >><< arguments >>
<%- endif %>
<% if aliased %> ~ sample_alias(<< source >>, << table >>)<% endif %>
