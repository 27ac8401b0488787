"""The parser for schedules in plain English."""
