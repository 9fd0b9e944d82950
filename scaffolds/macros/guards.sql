{# Runs before any model, from on-run-start, and gives no SQL. It does nothing in production.
   `also` names the project's own sample models. #}
{% macro thimble_guard(also=[]) %}
    {% if execute and project_name == << project | jinja >>
        and flags.WHICH in ['run', 'build', 'snapshot', 'test', 'seed', 'freshness', 'retry'] %}
        {% if target.name == << sample_target | jinja >> %}
            {% do thimble_refuse_early_grants() %}
            {% do thimble_watch_run_end({}) %}
            {% do thimble_prepare_samples(also) %}
        {% elif target.name in << dev_targets | jinja_value >> %}
            {% do thimble_set_samples_aside() %}
            {% if thimble_is_dev() and graph.thimble_samples %}
                {% do thimble_guard_dev() %}
            {% endif %}
        {% endif %}
    {% endif %}
    {{ return('') }}
{% endmacro %}


{% macro thimble_refuse(message) %}
    {% do exceptions.raise_compiler_error('dbt-thimble: ' ~ message) %}
{% endmacro %}


{% macro thimble_place(database, schema, identifier) %}
    {{ return([database, schema, identifier] | select | join('.') | lower) }}
{% endmacro %}


{# A model that loops over graph.sources must not find each table twice. #}
{% macro thimble_set_samples_aside() %}
    {% set samples = graph.setdefault('thimble_samples', {}) %}
    {% for id, table in graph.sources.items() | list if table.loader == 'dbt-thimble' %}
        {% do samples.update({id: graph.sources.pop(id)}) %}
    {% endfor %}
{% endmacro %}


{% macro thimble_sample_of(table) %}
    {{ return(graph.thimble_samples.get(<< ("source." ~ project ~ "." ~ prefix) | jinja >> ~ table.source_name ~ '.' ~ table.name)) }}
{% endmacro %}


{# Called before a sample is read. dbt skips the guard if an earlier hook fails, and may go on to build. #}
{% macro thimble_require_guard() %}
    {% if flags.WHICH in ['run', 'build', 'snapshot', 'test'] %}
        {% if 'thimble_samples' not in graph %}
            {% do thimble_refuse('the guard in on-run-start did not run, so no sample is read. Mend the hook before it, or run `dbt-thimble sync` to put it back.') %}
        {% elif not model.get('compiled') %}
            {% do thimble_watch_statements() %}
        {% endif %}
    {% endif %}
{% endmacro %}


{# Stops a dev run that needs a sample which is not built, or that would take sampled rows out of dev's own places. #}
{% macro thimble_guard_dev() %}
    {% set selected = selected_resources | select('in', graph.nodes) | sort %}
    {% set parents, children = thimble_edges() %}
    {% set sampled = [] %}
    {% for id, table in graph.sources.items() if thimble_sample_of(table) %}
        {% do sampled.append(id) %}
    {% endfor %}
    {% set fed = thimble_reach(sampled, children) %}

    {% set built = [] %}
    {% for id in selected if id in fed %}
        {% set node = graph.nodes[id] %}
        {% if node.resource_type in ['model', 'snapshot'] %}
            {% do built.append(id) %}
        {% endif %}
        {% if thimble_stores_rows(node) and not thimble_owns_everything() %}
            {% do thimble_require_own_places(node, graph.sources[fed[id]]) %}
        {% endif %}
        {% do thimble_watch_hooks(node) %}
    {% endfor %}
    {% do thimble_watch_run_end(fed) %}

    {% set needed = thimble_reach(built, parents) %}
    {% for id in sampled if id in needed %}
        {% set table = graph.sources[id] %}
        {% set sample = thimble_sample_of(table) %}
        {% if adapter.get_relation(sample.database, sample.schema, sample.identifier) is none %}
            {% do thimble_refuse('the sample of ' ~ table.source_name ~ '.' ~ table.name ~ ' is not built, or its last build failed. '
                ~ << ("Run `" ~ build ~ "`, or set DBT_THIMBLE=off to read real data.") | jinja >>) %}
        {% endif %}
    {% endfor %}
    {% do log('dbt-thimble: ' ~ target.name ~ ' reads samples in place of ' ~ sampled | length
        ~ ' of the source tables. DBT_THIMBLE=off reads real data.', info=true) %}
{% endmacro %}


{# The parents and the children of each node. A source that the project builds is a child of that model. #}
{% macro thimble_edges() %}
    {% set parents, children, builders = {}, {}, {} %}
    {% for id, node in graph.nodes.items() %}
        {% do parents.update({id: node.depends_on.get('nodes', [])}) %}
        {% do builders.update({node.relation_name | lower | replace('"', '') | replace('`', ''): id}) if node.relation_name %}
    {% endfor %}
    {% for id, table in graph.sources.items() %}
        {% set builder = builders.get(table.relation_name | lower | replace('"', '') | replace('`', '')) %}
        {% do parents.update({id: [builder]}) if builder %}
    {% endfor %}
    {% for id, above in parents.items() %}
        {% for parent in above %}
            {% do children.setdefault(parent, []).append(id) %}
        {% endfor %}
    {% endfor %}
    {{ return((parents, children)) }}
{% endmacro %}


{# All that `edges` lead to from `starts`, each with the start that led there. #}
{% macro thimble_reach(starts, edges) %}
    {% set reached = dict(zip(starts, starts)) %}
    {% set open = starts | list %}
    {% for _ in [starts, graph.nodes | list, graph.sources | list] | sum(start=[]) %}
        {% if not open %}
            {% break %}
        {% endif %}
        {% set id = open.pop() %}
        {% for next in edges.get(id, []) if next not in reached %}
            {% do reached.update({next: reached[id]}) %}
            {% do open.append(next) %}
        {% endfor %}
    {% endfor %}
    {{ return(reached) }}
{% endmacro %}
