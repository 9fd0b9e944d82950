percent: 1.5
window: {from: 1998-01-01}
tables:
  a.b: {role: root, date: {name: c, type: date}}
joins: ["a.b(c) -> d.e(f)"]
