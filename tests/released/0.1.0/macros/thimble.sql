-- noqa: disable=all
-- fmt: off
-- Generated from thimble.yml by `dbt-thimble sync`. dbt-thimble seal: cb2931e183fb

{# Only these targets read samples. THIMBLE=off in the environment makes one run read real data. #}
{% macro thimble_is_dev() %}
    {{ return(
        target.name in ['dev']
        and env_var('THIMBLE', 'on') | lower not in ['off', 'false', '0']
    ) }}
{% endmacro %}


{# False while dbt parses, so the graph always shows the real source. False in unit tests, hooks
   and run-operations too. #}
{% macro use_samples() %}
    {{ return(
        execute
        and thimble_is_dev()
        and model is defined
        and model.resource_type in ['model', 'snapshot', 'test', 'analysis', 'sql_operation']
    ) }}
{% endmacro %}


{% macro thimble_has_sample(source_name, table_name) %}
    {{ return('source.shop.sample_' ~ source_name ~ '.' ~ table_name in graph.sources) }}
{% endmacro %}


{# The table's sample on a dev target, and the real table on every other. #}
{% macro source_or_sample(source_name, table_name) %}
    {% if use_samples() and thimble_has_sample(source_name, table_name) %}
        {{ return(builtins.source('sample_' ~ source_name, table_name)) }}
    {% endif %}
    {{ return(source(source_name, table_name, *varargs, **kwargs)) }}
{% endmacro %}


{# Gives a sample its table's name, for a query that qualifies columns with that name. #}
{% macro sample_alias(source_name, table_name) %}
    {% if use_samples() and thimble_has_sample(source_name, table_name) %}
        {{ return(' as ' ~ builtins.source(source_name, table_name).include(database=false, schema=false).render()) }}
    {% endif %}
    {{ return('') }}
{% endmacro %}


{# Runs before any model, from on-run-start, and gives no SQL. It does nothing in production.
   `also` names the project's own sample models. #}
{% macro thimble_guard(also=[]) %}
    {% if execute and flags.WHICH in ['run', 'build', 'snapshot', 'clone', 'retry'] %}
        {% if target.name == 'sample' %}
            {% do thimble_prepare_samples(also) %}
        {% elif thimble_is_dev() %}
            {% do thimble_require_samples() %}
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


{# Refuses a run on the sample target that could do harm, then clears the way for one that cannot. #}
{% macro thimble_prepare_samples(also) %}
    {% set build = 'dbt run --target sample' %}
    {% if flags.EMPTY or invocation_args_dict.get('sample') %}
        {% do thimble_refuse('--empty and --sample would empty the samples that the whole team reads. Run `' ~ build ~ '` without them.') %}
    {% endif %}

    {% set places = {} %}
    {% for table in graph.sources.values() %}
        {% set place = thimble_place(table.database, table.schema, table.identifier) %}
        {% do places.update({place: table.loader == 'dbt-thimble' and places.get(place, true)}) %}
    {% endfor %}

    {% set selected = {} %}
    {% for id in selected_resources | sort if id in graph.nodes and graph.nodes[id].resource_type in ['model', 'snapshot'] %}
        {% set node = graph.nodes[id] %}
        {% if node.fqn[:2] == ['shop', 'samples'] %}
            {% set place = thimble_place(node.database, node.schema, node.alias) %}
            {% if not places.get(place, node.name.endswith('__draft')) %}
                {% do thimble_refuse(node.name ~ ' would be built as ' ~ place ~ ', which '
                    ~ ('is a real source table' if place in places else 'is not where sample_source.yml declares it')
                    ~ '. Make sample_schema and sample_database in thimble.yml match this target, or set sample_relation there, and run `dbt-thimble sync`.') %}
            {% endif %}
            {% do selected.update({id: node}) %}
        {% elif node.name not in also and node.config.materialized != 'ephemeral' %}
            {% do thimble_refuse('this target builds samples only, and ' ~ node.name ~ ' would be built on full data. Run `' ~ build ~ '` with no selection.') %}
        {% endif %}
    {% endfor %}

    {% set followers = [] %}
    {% for id, node in graph.nodes.items() if node.resource_type == 'model' and node.fqn[:2] == ['shop', 'samples'] %}
        {% set leader = node.depends_on.nodes | select('in', selected) | list | first | default(none) %}
        {% if leader and id not in selected %}
            {% do thimble_refuse(node.name ~ ' follows ' ~ selected[leader].name ~ ' and would be left with its old keys. Run `'
                ~ build ~ ' --select ' ~ selected[leader].name ~ '+`, or `' ~ build ~ '`.') %}
        {% elif leader %}
            {% do followers.append(adapter.get_relation(node.database, node.schema, node.alias)) %}
        {% endif %}
    {% endfor %}

    {# Should this run fail halfway, dev finds a follower missing rather than stale, and stops. #}
    {% do thimble_drop(followers | reject('none') | list) %}
{% endmacro %}


{% macro thimble_drop(relations) %}
    {% if relations %}
        {% call statement('thimble_begin', auto_begin=true) %}select 1{% endcall %}
        {% for relation in relations %}
            {% do adapter.drop_relation(relation) %}
        {% endfor %}
        {% do adapter.commit() %}
    {% endif %}
{% endmacro %}


{# Stops a dev run whose models lead back to a sample that is not built. #}
{% macro thimble_require_samples() %}
    {% set upstream = [] %}
    {% set seen = {} %}
    {% for id in selected_resources | sort if id in graph.nodes and graph.nodes[id].resource_type in ['model', 'snapshot'] %}
        {% do upstream.append(id) %}
    {% endfor %}
    {% for id in upstream %}
        {% if id in graph.sources %}
            {% set table = graph.sources[id] %}
            {% set sample = graph.sources.get('source.shop.sample_' ~ table.source_name ~ '.' ~ table.name) %}
            {% if sample and adapter.get_relation(sample.database, sample.schema, sample.identifier) is none %}
                {% do thimble_refuse('the sample of ' ~ table.source_name ~ '.' ~ table.name ~ ' is not built, or its last build failed. '
                    ~ 'Run `dbt run --target sample`, or set THIMBLE=off to read real data.') %}
            {% endif %}
        {% elif id in graph.nodes %}
            {% for parent in graph.nodes[id].depends_on.get('nodes', []) if parent not in seen %}
                {% do seen.update({parent: true}) %}
                {% do upstream.append(parent) %}
            {% endfor %}
        {% endif %}
    {% endfor %}
{% endmacro %}


{# Each sample's post-hook. An empty sample is dropped, so that dev stops too. #}
{% macro thimble_require_rows(real, role, filter=none) %}
    {% if execute and not run_query('select 1 as one from ' ~ this ~ ' limit 1').rows %}
        {% set excuse = thimble_why_empty(real, role, filter) %}
        {% if not excuse %}
            {% do adapter.drop_relation(this.incorporate(type=model.config.materialized)) %}
            {% do thimble_refuse('the sample of ' ~ real ~ ' is empty, because '
                ~ ('no row was drawn within its date range and `where`. In thimble.yml, widen its `window`, raise its `percent`, or name another `date`.'
                    if role == 'root' else
                    'none of its rows match the samples it follows. In thimble.yml, raise the `percent` or widen the `window` of its root, check the join with `dbt-thimble plan`, or set `allow_empty: true` for it.')
                ~ ' Then run `dbt-thimble sync` and build again.') %}
        {% endif %}
        {% do log('dbt-thimble: the sample of ' ~ real ~ ' is empty because ' ~ excuse ~ '.', info=true) %}
    {% endif %}
    {{ return('') }}
{% endmacro %}


{# The harmless reason for which a sample is empty, if there is one. #}
{% macro thimble_why_empty(real, role, filter) %}
    {% if not thimble_has_rows(real, 1, filter) %}
        {{ return('the table itself is') }}
    {% elif role == 'root' %}
        {{ return(none) }}
    {% elif not thimble_has_rows(real, 1000, filter) %}
        {{ return('the table has fewer than 1000 rows, too few to expect a match') }}
    {% endif %}
    {% set leaders = model.depends_on.nodes | select('in', graph.nodes) | list %}
    {% for id in leaders if run_query('select 1 as one from ' ~ graph.nodes[id].relation_name ~ ' limit 1').rows %}
        {{ return(none) }}
    {% endfor %}
    {{ return('the samples that it follows are' if leaders else none) }}
{% endmacro %}


{# A small root is copied whole, so that a lookup table is never shredded. #}
{% macro thimble_has_rows(relation, at_least, filter=none) %}
    {% if not execute %}
        {{ return(true) }}
    {% endif %}
    {% set some_rows = 'select 1 as one from ' ~ relation ~ (' where ' ~ filter if filter else '') ~ ' limit ' ~ at_least %}
    {{ return(run_query('select count(*) as row_count from (' ~ some_rows ~ ') as some_rows').rows[0][0] >= at_least) }}
{% endmacro %}


{% macro thimble_as_day(value, column) %}
    {% set digits = modules.re.match('(\\d{4})-?(\\d\\d)-?(\\d\\d)(\\D|$)', value | string) %}
    {% if not digits %}
        {% do thimble_refuse(column ~ ' does not hold dates that can be compared. For this table in thimble.yml, set '
            ~ '`date: {name: ..., sql: ..., type: date}` with SQL that converts it, or `window: all`, and run `dbt-thimble sync`.') %}
    {% endif %}
    {{ return(modules.datetime.date(digits.group(1) | int, digits.group(2) | int, digits.group(3) | int)) }}
{% endmacro %}


{% macro thimble_shift(day, days, format='%Y-%m-%d') %}
    {{ return((day + modules.datetime.timedelta(days=days)).strftime(format)) }}
{% endmacro %}


{# The newest day that has a row, up to `until` or today. It looks at recent partitions first. #}
{% macro thimble_newest_day(relation, column, filter=none, format='%Y-%m-%d', until=none) %}
    {% set until = until or run_started_at.date() %}
    {% for days_back in ([35, none] if execute else []) %}
        {% set query %}
            select max({{ column }}) as newest
            from {{ relation }}
            where {{ column }} < '{{ thimble_shift(until, 1, format) }}'
            {% if days_back %} and {{ column }} >= '{{ thimble_shift(until, -days_back, format) }}' {% endif %}
            {% if filter %} and {{ filter }} {% endif %}
        {% endset %}
        {% set newest = run_query(query).rows[0][0] %}
        {% if newest is not none %}
            {{ return(thimble_as_day(newest, column)) }}
        {% endif %}
    {% endfor %}
    {{ return(none) }}
{% endmacro %}


{# A rolling range. It ends with `lead`, the newest day of the root that this one is joined to, if
   this table has rows near that day, and otherwise with its own newest day. A view asks for
   `finished` days, or it would show rows that arrive after the samples around it were built. #}
{% macro thimble_last_days(relation, column, days, filter=none, format='%Y-%m-%d', lead=none, finished=false) %}
    {% set limit = run_started_at.date() - modules.datetime.timedelta(days=1 if finished else 0) %}
    {% set lead = [lead, limit] | min if lead else none %}
    {% set near_lead = lead and thimble_newest_day(relation, column, filter, format, lead) %}
    {% set last = lead if near_lead and (lead - near_lead).days < days / 2
        else thimble_newest_day(relation, column, filter, format, limit) or run_started_at.date() %}
    {{ return({'start': thimble_shift(last, 1 - days, format), 'end': thimble_shift(last, 1, format)}) }}
{% endmacro %}


{# The days that a built sample covers, stretched back to `at_least` so many. #}
{% macro thimble_days_in(relation, column, at_least=1, format='%Y-%m-%d') %}
    {% set query = 'select min(' ~ column ~ ') as oldest, max(' ~ column ~ ') as newest from ' ~ relation %}
    {% set oldest, newest = run_query(query).rows[0] if execute and load_relation(relation) is not none else (none, none) %}
    {% set first, last = (thimble_as_day(oldest, column), thimble_as_day(newest, column)) if newest is not none
        else (run_started_at.date(), run_started_at.date()) %}
    {{ return({
        'start': [thimble_shift(first, 0, format), thimble_shift(last, 1 - at_least, format)] | min,
        'end': thimble_shift(last, 1, format),
    }) }}
{% endmacro %}
