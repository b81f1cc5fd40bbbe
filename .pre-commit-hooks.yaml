- id: compose-overlay
  name: compose-overlay
  description: Check changed Harbor tasks under their job's overlays, and changed overlays against their tasks.
  entry: compose-overlay check --changed
  language: python
  # A task's environment can mount or read any kind of file; the command passes over files of no task or job.
  require_serial: true
