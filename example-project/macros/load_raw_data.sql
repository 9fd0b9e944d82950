{# Stands in for the loaders of a real warehouse. Every run makes the same rows. #}
{% macro load_raw_data() %}
    {% set scale = var('scale', 1) %}
    {% set customers = (40000 * scale) | int %}
    {% set orders = (120000 * scale) | int %}
    {% set visits = (150000 * scale) | int %}
    {% set readings = (200000 * scale) | int %}
    {% set plants = 12000 %}
    {% set two_years = 731 * 24 * 60 * 60 %}

    {% call statement('load_raw_data') %}
        create schema if not exists raw_shop;
        create schema if not exists raw_stock;
        create schema if not exists raw_depot;
        create schema if not exists raw_web;
        create schema if not exists raw_glasshouse;

        -- A whole number from 1 to n that depends only on the row and on what it is for.
        create or replace temp macro pick(id, purpose, n) as (hash(concat(id, purpose)) % n)::integer + 1;

        create or replace table raw_shop.regions as
        from (values
            ('HI', 'Highlands', 6), ('NO', 'North', 7), ('MI', 'Midlands', 8),
            ('EA', 'East', 8), ('WE', 'West', 9), ('IS', 'Isles', 9)
        ) as regions (code, name, hardiness_zone);

        create or replace table raw_shop.customers as
        select
            id,
            ['Ash', 'Birch', 'Clover', 'Hazel', 'Rowan', 'Willow'][pick(id, 'name', 6)]
                || [' Cottage', ' Farm', ' House', ' Gardens'][pick(id, 'place', 4)] as name,
            ['HI', 'NO', 'MI', 'EA', 'WE', 'IS'][pick(id, 'region', 6)] as region_code,
            pick(id, 'trade', 12) = 1 as is_trade,
            date '2018-01-01' + pick(id, 'joined', 2190) as joined_on
        from range(1, {{ customers + 1 }}) as ids (id);

        create or replace table raw_stock.plants as
        select
            id,
            ['Acer', 'Dryopteris', 'Hosta', 'Malus', 'Rosa', 'Salvia', 'Taxus'][pick(id, 'genus', 7)] as genus,
            'No. ' || id as cultivar,
            pick(id, 'zone', 5) + 4 as hardiness_zone
        from range(1, {{ plants + 1 }}) as ids (id);

        create or replace table raw_stock.items as
        select id as plant_id, litres as pot_litres, litres * (90 + pick(id, 'cost', 120)) as cost_cents
        from raw_stock.plants, (values (1), (3), (10)) as pots (litres)
        order by all;

        create or replace table raw_shop.orders as
        select
            id,
            if(pick(id, 'guest', 10) = 1, null, pick(id, 'customer', {{ customers }}))::bigint as customer_id,
            timestamp '2024-01-01' + to_seconds((id - 1) * {{ two_years }} // {{ orders }}) as ordered_at,
            if(pick(id, 'status', 25) = 1, 'cancelled', 'paid') as status
        from range(1, {{ orders + 1 }}) as ids (id);

        create or replace table raw_shop.order_lines as
        select
            id as order_id,
            line as line_number,
            pick(id * 4 + line, 'plant', {{ plants }})::bigint as plant_id,
            [1, 3, 10][pick(id * 4 + line, 'pot', 3)] as pot_litres,
            pick(id * 4 + line, 'quantity', 5) as quantity,
            pot_litres * (300 + pick(plant_id, 'price', 200)) as price_cents
        from raw_shop.orders, range(1, 5) as lines (line)
        where line <= pick(id, 'lines', 4)
        order by order_id, line_number;

        create or replace table raw_depot.parcel_log as
        select
            'FH' || lpad(id::varchar, 9, '0') as tracking_code,
            id as order_id,
            ['post', 'courier', 'pallet'][pick(id, 'carrier', 3)] as carrier,
            ordered_at + to_hours(pick(id, 'packing', 96)) as dispatched_at,
            pick(id, 'damage', 40) = 1 as was_damaged,
            status = 'cancelled' as is_void
        from raw_shop.orders;

        create or replace view raw_depot.parcels as
        select * exclude (is_void) from raw_depot.parcel_log where not is_void;

        create or replace table raw_web.visits as
        select
            id,
            if(pick(id, 'known', 3) = 1, null, pick(id, 'visitor', {{ customers }}))::bigint as customer_id,
            timestamp '2024-01-01' + to_seconds((id - 1) * {{ two_years }} // {{ visits }}) as started_at,
            ['search', 'newsletter', 'direct', 'social'][pick(id, 'channel', 4)] as channel,
            pick(id, 'pages', 12) as pages
        from range(1, {{ visits + 1 }}) as ids (id);

        create or replace table raw_glasshouse.readings as
        select
            timestamp '2024-01-01' + to_seconds((id - 1) * {{ two_years }} // {{ readings }}) as measured_at,
            4 + pick(id, 'warmth', 240) / 10 as celsius,
            40 + pick(id, 'damp', 55) as humidity_percent
        from range(1, {{ readings + 1 }}) as ids (id);
    {% endcall %}
    {% do adapter.commit() %}
{% endmacro %}
