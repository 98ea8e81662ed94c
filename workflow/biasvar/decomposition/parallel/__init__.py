"""Parallel execution of tasks. `scheduler.run_tasks` is the entry point."""
