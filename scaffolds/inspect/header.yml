# What the warehouse says about the source tables. `dbt-thimble inspect` writes this file: commit it.
# Sizes are rounded down to two digits. After a merge conflict, `dbt-thimble sync` keeps both sides.
