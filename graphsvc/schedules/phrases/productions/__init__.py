"""The grammar's rules. Each reads one part of a phrase, wherever in it that part stands."""

from graphsvc.schedules.phrases.productions import dates, days, frequency, times, words

PRODUCTIONS = [rule for each in (frequency, days, dates, times, words) for rule in each.RULES]
