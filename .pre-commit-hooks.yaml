# Both hooks run the dbt-thimble on your PATH, such as the one from its wheel. So they need no Rust, and agree
# with the version that you run by hand. With `language: python` in your own config, pre-commit builds this
# repository instead, which needs Rust.
#
# They run on every commit, since deleting a model changes the samples too and matches no file filter.

- id: dbt-thimble-check
  name: dbt-thimble check
  description: Fail if the samples have drifted from the project, or if a join would miss.
  entry: dbt-thimble check
  language: system
  pass_filenames: false
  always_run: true

- id: dbt-thimble-sync
  name: dbt-thimble sync
  description: Bring the samples and the switches in line with the project.
  entry: dbt-thimble sync
  language: system
  pass_filenames: false
  always_run: true
