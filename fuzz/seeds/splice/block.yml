name: shop # é
models:
  shop: &a
    +x: [1]
vars: *a
on-run-start: |
  select 1
