# Named selections of models: https://docs.getdbt.com/reference/node-selection/yaml-selectors
