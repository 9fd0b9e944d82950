# How the SQL of a hook is read, by the plan in Rust and by the guard in Python. Each pattern
# ignores case, and its `.` takes line breaks too. A statement that none of them fits is not understood.

# A comment, or else in group 1 a quoted text that only looks like one.
comment: >-
  ('[^']*'|"[^"]*"|`[^`]*`)|--[^\n]*|/\*.*?\*/
statement: >-
  (?:'[^']*'|"[^"]*"|`[^`]*`|\$\$.*?\$\$|[^;])+
text: >-
  '[^']*'

# `analyze orders`: it moves no rows.
inert: >-
  ^(?:grant|revoke|comment|analy[sz]e|vacuum|optimize|cluster|reindex|refresh|checkpoint|lock|set|reset|use|declare|pragma|show|desc|describe|install|attach|detach|commit|rollback|start\s+transaction|alter\s+(?:session|warehouse|default\s+privileges)|(?:create|drop)\s+(?:(?:or|replace|all|unique|search|vector|row|access|masking)\s+)*(?:index|policy|policies)|create\s+(?:(?:or|replace|temp|temporary|secure|persistent|aggregate)\s+)*(?:function|macro|procedure|schema|type|extension|secret|sequence|statistics))\b|^(?:begin|end)(?:\s+transaction|\s+work)?$|^load\s+\S+$
# `grant select on orders to analysts`: it lets somebody read rows. Usage of a schema does not.
grant: >-
  ^(?:grant|alter\s+default\s+privileges)\b|\bowner\s+to\b
schema_usage: >-
  ^grant\s+usage\s+on\s+(?:schema|database)\b
# `select max(day) from orders`, unless `stores` is found in it.
query: >-
  ^(?:\(|(?:select|with|from|values)\b)
stores: >-
  \b(?:into|insert|update|delete|merge)\b
# `insert into reporting.orders select ...`: the verb, the relation and the rest.
write: >-
  ^(?:with\s.*\)\s*)?(insert(?:\s+or\s+\w+)?(?:\s+(?:into|overwrite|table)\b)*|merge(?:\s+into)?|update|delete(?:\s+from)?|truncate(?:\s+table)?|copy\s+into|(?:create|replace|drop|alter)(?:\s+\w+){0,4}?\s+(?:table|view)(?:\s+if(?:\s+not)?\s+exists)?)\s+(?:only\s+)?((?:"[^"]*"|`[^`]*`|[\w$-]+)(?:\.(?:"[^"]*"|`[^`]*`|[\w$-]+))*)(.*)$
# In the verb: it makes a relation that ends with the connection.
temporary: >-
  ^create\b.*\b(?:temp|temporary|volatile)\b
# In the verb: no row that is there gets lost.
appends: >-
  ^insert(?:\s+into)?$|^create\s+table\s+if\s+not\s+exists$
# In the rest: it takes rows from another relation.
reads: >-
  \b(?:from|using|join|clone|table)\b
# In the rest: it changes a second place.
escapes: >-
  ^\s*,|\bswap\s+with\b|\bset\s+schema\b|\brename\s+to\s+\S*\.|location\s*=?\s*'
# `copy orders to 'exports/orders.csv'` or `copy into @stage/orders`: the path.
export: >-
  ^(?:(?:copy\s+into|remove)\s+'?|(?:copy|unload|export)\b.*(?:\sto\s+|\buri\s*=\s*)')(@[^\s']+|[^']*)
