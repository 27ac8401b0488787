"""Everything that reads text: models, terms, dates and statements."""
