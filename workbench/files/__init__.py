"""Tables, YAML and logs on disk, with no knowledge of suites."""
