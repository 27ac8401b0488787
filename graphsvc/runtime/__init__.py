"""What every part of a server shares: the clock, jobs, processes, CPU, budgets and downloads."""
