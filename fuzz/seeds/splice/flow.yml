{models: {shop: ~}, "on-run-start": ["a"], selectors: [{name: a, default: true}]}
