"""An application's log: grading it, mining it, and staged rollouts."""
