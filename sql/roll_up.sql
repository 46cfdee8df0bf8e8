-- Grain: one row for the whole of one run, then one for each of its categories.
-- Input: that run's case_metrics. Feeds run_metrics and category_metrics.
with figures as (

    select
        category,
        grouping(category) = 1 as is_whole_run,
        count(*) as case_count,
        avg(is_identical::integer) as identical_case_rate,
        bool_or(is_latency_pooled) as is_latency_pooled,
        sum(columns('^(planned_calls|usable_calls|attempts|input_tokens|output_tokens)$'))::bigint as "\0",
        fsum(cost) as cost,
        -- Cases weigh the same, however many repeats each has. A case with no figure is left out, not counted as 0.
        favg(columns('^(.*_(rate|distance|similarity|coverage|cv|ratio)|accuracy)$')) as "\0",
        stddev_samp(columns('^(.*_(rate|distance|similarity|coverage|cv|ratio)|accuracy)$')) as "\0_sd",
        count(columns('^(.*_(rate|distance|similarity|coverage|cv|ratio)|accuracy)$')) as "\0_cases"
    from case_metrics
    group by rollup (category)

)

select *
from figures
where is_whole_run or category is not null
order by is_whole_run desc, category
