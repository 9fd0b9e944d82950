{{ source('a', "b") }} {%- set c = f(source (d, 'e').g, [(source('h', 'i\n'))]) %} {# j #} {{ ref('k') }}
{% if source('a', 'b', l=source('m', 'n')) %}{% raw %}{{{% endraw %}{% endif %}
