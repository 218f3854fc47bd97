- id: fabricc-fmt
  name: fabricc fmt
  description: Puts .fab files in the canonical style.
  entry: fabricc fmt
  language: python
  files: \.fab$
- id: fabricc-check
  name: fabricc check
  description: Runs every check on the design named in `args`, whenever a design or its data changes.
  entry: fabricc check
  language: python
  files: \.(fab|lock|csv|xlsx)$
  pass_filenames: false
- id: fabricc-golden
  name: fabricc golden
  description: Compares the design named in `args` with the golden folder named after it.
  entry: fabricc golden
  language: python
  always_run: true
  pass_filenames: false
