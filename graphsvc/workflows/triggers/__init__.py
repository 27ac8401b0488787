"""Triggers: what starts a workflow's runs when nobody calls `startRun`."""
