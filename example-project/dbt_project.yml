name: fernhill
profile: fernhill

models:
  fernhill:
    staging:
      +materialized: view
      +tags: [staging]
      +meta: {owner: data-platform}
    marts:
      +materialized: table
