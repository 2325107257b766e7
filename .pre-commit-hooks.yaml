- id: cvar-check
  name: cvar check
  description: Finds settings of MPI and GPU jobs that would be ignored, misread or fatal.
  entry: cvar check .
  language: rust
  # A folder is searched by content, which no pattern of names can match.
  pass_filenames: false
