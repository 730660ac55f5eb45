- id: scoplens
  name: scoplens
  description: Fails on a data race, or on another warning about loops and OpenMP in C.
  entry: scoplens check --level warning
  language: python
  files: \.c$
  # scoplens spreads the files over the cores itself.
  require_serial: true
