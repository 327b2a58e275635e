"""What every command shares: flags, output and exit codes."""
