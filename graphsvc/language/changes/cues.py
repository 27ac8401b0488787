"""The English wording that shows a clause to be a lasting state, a change, or neither."""

import re
from enum import Flag, auto

from graphsvc.language.text import segments


def _any_of(words: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{words})\b")


# What the speaker only supposes, denies having changed, or tells of the distant past.
NOT_SO = _any_of(
    r"(?<!sure )(?<!know )if|unless|might|maybe|perhaps|could(?! you)|wish|suppose|imagine|pretend"
    r"|hop(?:e|ing)|thinking (?:of|about)|thought (?:of|about)|considering \w+ing|tempted|whether"
    r"|should (?:i|we)|(?:i|we) should|(?:'d|would)(?! (?:like|prefer|rather) (?!to))|almost|nearly"
    r"|(?:want|wants|wanted|trying|tried|like|love|need|ought|me|us) to (?:\w+ ){0,2}(?:quit|stop"
    r"|move|switch|change|leave|sell|cancel|give|go|be|become|cut|drop|reduce|increase)"
    r"|(?:can|could|will) (?:i|we)|how (?:do|can|to)|dream(?:t|ed)?|joking|kidding|someday|one day"
    r"|(?:\w+n'?t|not|never) (?:yet |really |actually |been |going to |ever )?(?:chang|mov|switch"
    r"|quit|stop|sold|sell|cancel|le(?:ft|av)|g[ia]v|brok|replac|resched)\w*|used to|years? ago"
    r"|when (?:i|we|he|she) w(?:as|ere)|as a (?:kid|child|teen\w*)|originally|(?:i|we) once"
    r"|initially|formerly|back (?:in|then)|in (?:19\d|20[01])\d|(?:my|our) (?:old|previous|former"
    r"|last|first(?! day| week)|ex)"
)
_PLANNED = _any_of(
    r"will|'ll|going to|gonna|plan(?:s|ning)? (?:to|on)|about to|next (?:week|month|year|\w+day)"
    r"|soon|moving|starting|leaving|switching|quitting|selling"
)
_TEMPORARY = _any_of(
    r"(?<!from )(?<!of )(?:today|tonight|tomorrow)(?<!^today)|this (?:week(?:end)?|time|once"
    r"|summer)|for (?:now|lent|a (?:bit|while)|(?:a|the|\w+) (?:\w+ )?(?:days?|weeks?|weekend"
    r"|months?|summer|winter))|temporar\w+|while|during|sometimes|occasionally|on (?:holiday"
    r"|vacation)"
)
_FOR_GOOD = _any_of(r"started|joined|first day|quit|sold|resigned|broke up|laid off|gave up")
_HEDGED = _any_of(r"probably|i think|i guess|not sure|apparently|rumou?r|i heard")
_PAST = _any_of(
    r"was|were|had|did|went|ate|drank|ran|took|spent|paid|made|met|saw|won|lost|gave|came|wrote"
    r"|drove|flew|sent|slept|yesterday|ago|last (?:night|week|weekend|month|year|\w+day)"
    r"|(?:i|we|he|she|they|just|already|'ve|ive|which) (?!need\b)\w{2,}ed"
)
# A past tense that leaves a state behind.
_BEGUN = _any_of(
    r"booked|scheduled|set|started|began|joined|bought|got|signed|prescribed|put|adopted|agreed"
    r"|took up|decided|chose|picked|became|enrolled|subscribed|diagnosed|went (?:vegan|veg\w+|keto)"
)
NOW = _any_of(
    r"(?<!for )(?<!right )(?<!years )(?<!yrs )(?<!months )(?<!weeks )now(?! that)|nowadays"
    r"|these days|from (?:here|today|next|this)|going forward|in future|as of|effective"
    r"|starting (?:in|on|from)|instead|any ?more"
)
NEW = _any_of(
    r"(?:(?:^|(?<=my )|(?<=our )|(?<=the )|(?<=his )|(?<=her )|(?<='s )|(?<=got a )|(?<=has a )"
    r"|(?<=have a )|(?<=someone ))(?:new|updated|revised|increased|reduced|extended|adjusted)"
    r"(?! (?:york|zealand|jersey|delhi|mexico|orleans|year|hampshire|england|south)))"
)
AGAIN = _any_of(r"again|back (?:on|to)|actually|after all|started|taken up|took up")
_SWITCHED = (
    r"changed|switch(?:ed|ing)|swapped|mov(?:ed|ing)|relocated|migrated|transferred|upgraded"
    r"|downgraded|renamed|promoted|became|reassigned|replaced|t(?:ook|aken) over|traded|gone(?= \w)"
    r"|went(?= (?:back to|with|full|vegan|veg|keto|remote|freelance))|converted|retrained"
    r"|switch(?= to)|made the (?:move|switch)"
)
CHANGE_VERB = _any_of(
    rf"{_SWITCHED}|pushed|bumped|upped|raised|increased|doubled|halved|lowered|reduced|decreased"
    r"|dropped|cut|extended|shortened|postponed|delayed|slipped|rescheduled|rebooked|shifted"
    r"|adjusted|updated|rotated|improved|rose|risen|fell|fallen|grew|grown|jumped|climbed|reached"
    r"|turned|tapered|brought forward|renegotiated|revised|scaled|(?:up|down)(?= to [$£€\d]| from)"
    r"|(?:a|my) (?:raise|rise|pay cut)|(?:change|move|switch|push|update)(?= (?:it|that|my|the))"
)
_RESUMES = _any_of(r"again|t(?:ook|aken) up")
_SWITCHES = _any_of(_SWITCHED)
_STARTS_WORK = _any_of(r"start(?:ed|ing)|joined|first (?:day|week)|hired|(?:got|took|accepted) an?")
ADDS = _any_of(
    r"(?<!^)also|too(?! \w)|as well|another|second|additional(?:ly)?|on top of|in addition|other"
    r"|side (?:job|gig)|on the side|part.time|a backup|spare|besides|extra|volunteer\w*|freelanc\w+"
)
_CORRECTS = _any_of(
    r"i meant|oops|whoops|correction|scratch that|my (?:bad|mistake)|make (?:that|it)"
    r"(?! \w*[a-z]{6})|typo|misspoke|got (?:that|it) wrong|i was wrong|should (?:have been|say)"
    r"|no wait|wait no|^(?:sorry|no,? it'?s|wait|actually)|wrong (?:day|date|time|number)"
)
DISLIKES = _any_of(r"hates?|dislikes?|detests?|loathes?|avoids?|gone off|sick of|tired of")
_LIKES = _any_of(r"loves?|likes?|enjoys?|adores?|into|stand|fan of")
# To retire one of these by mistake does harm.
LIMIT = _any_of(
    r"all?erg\w+|anaphyl\w+|epi ?pen|intoleran\w+|c[oe]+liac|diabet\w+|epilep\w+|asthma\w*|sober"
    r"|pregnant|pacemaker|hives|must (?:not|never)|mustn'?t|(?:can'?t|cannot) (?:eat|have|take)"
)
FIRST_PERSON = _any_of(r"i|im|ive|me|my|we|our|us|user")

_HABITS = (
    r"live|work|use|drive|take|eat|drink|play|go|have|has|own|love|like|hate|dislike|enjoy|adore"
    r"|prefer|stand|avoid|wear|smoke|vape|commute|run|swim|attend|subscribe|stud(?:y|ie)|ride|keep"
    r"|buy|shop|pay|host|deploy|speak|teach|train|follow|get|watch|walk|cycle|bike|meet|order|rent"
    r"|park|wake|sleep|cook|volunteer|coach|manage|lead|store|track|write|code|build|bank|sell"
    r"|support|ship|bill|charge|earn|weigh|lift|practi[cs]e|do my \w+|do yoga|vote|sit|stay|stream"
    r"|fly|book"
)
_ONGOING = (
    r"living|using|driving|taking|eating|drinking|playing|wearing|smoking|running|studying|learning"
    r"|renting|training|doing|seeing|dating|following|attending|paying|cycling|commuting|saving"
    r"|staying|breastfeeding|fasting|lifting|swimming|working (?:at|for|from|as|nights|remotely)"
)
_ADVERBS = (
    r"(?:(?:\w+ly|now|always|never|often|still|also|only|just|do|does|no longer|not|all|both"
    r"|\w+n'?t|cannot|'?d|would|back) )*"
)
_WHO = r"(?:(?:these days|nowadays|now|from now on|lately),? )?(?:i|we|he|she|user|@)"
# The forms of a statement about how things lastingly are. "@" stands for a person's name.
_STATE = re.compile(
    rf"{_WHO}(?:'d)? {_ADVERBS}(?P<verb>{_HABITS})e?s?\b(?! (?:to (?:say|admit|know|be|see|hear"
    r"|get)|a (?:question|feeling|problem|lot(?! of))|how|that|what|when|you|the (?:way|idea"
    rf"|feeling|sound))\b)|{_WHO}(?:'?m|'?re|'?s| am| are| is|(?:'?ve| have| has) (?:been|gone"
    rf"|started)| started) {_ADVERBS}(?:(?P<ongoing>{_ONGOING})|an? (?!bit|little|lot)|on |with "
    r"|into |in (?:the|a)? ?\w+ team|off |(?:veg|pesc|keto|gluten|dairy|lactose|allerg|single"
    r"|married|engaged|pregnant|diabet|sober|remote|retired|unemployed|self-employed|subscribed"
    rf"|based|c[oe]+liac)\w*)|{_WHO}(?:'?ve| have| has)? {_ADVERBS}(?:bought|got an?|adopted|joined"
    r"|signed up|took up)\b|(?:my|our|@'s) (?:[\w'-]+ ){1,4}(?:is|are|has|runs|uses|lives|works"
    r"|costs|goes|does)\b|(?:please )?(?:always|never|only|keep|use|answer|reply|respond|write"
    r"|call me|send|do ?n[o']?t|give me|stop|from now on|no more)\b(?! (?:it|up|going|worry|forget"
    r"|give up|me posted))|.*\b(?:from now on|going forward|in future|got(?:ten)? into)\b"
    rf"|(?:{_ONGOING}) .*\b(?:again|now|instead)\b|(?:back|now) on "
)
_PLAIN = re.compile(
    rf"{_WHO}(?:'?m|'?re| am| are| is)? (?!(?:\w+ly |just |so |kinda |also )?(?:think|feel|know"
    r"|want|need|hope|mean|agree|guess|wonder|appreciate|see|try|look|sure|glad|sorry|excited"
    r"|worried|happy|curious|interested|not sure|can|will|have to|gotta|bet|going)\w*)"
    r"|the (?:[\w-]+ ){1,3}(?:is|are) (?:in|at|on|called|under|by) "
)
_POINTS_BACK = re.compile(r"\b(?:it|them|those|that|this|you|there)\b(?! (?:from|\w+ly))")


class Mood(Flag):
    NONE = 0
    # It tells how things lastingly are, and not of an event, a feeling or a request.
    STATE = auto()
    # It has the form of a plain statement about the speaker or a thing, whatever its verb.
    PLAIN = auto()
    # It is asked, planned, doubted or temporary, and so never enough to retire anything.
    TENTATIVE = auto()
    PAST = auto()
    # It says that something is different now. If it `SWITCHES`, it needs no number to mean that.
    CHANGED = auto()
    SWITCHES = auto()
    ADDS = auto()
    CORRECTS = auto()
    NEGATED = auto()
    TASTE = auto()
    LIMIT = auto()
    FIRST_PERSON = auto()


def mood_of(clause: str, lead: str, *, has_values: bool, has_setting: bool) -> tuple[Mood, str]:
    """Also gives the verb of a habit. `lead` is the few words before the clause in its sentence."""
    state, is_now = _STATE.match(clause), NOW.search(clause)
    is_new = (has_values or has_setting) and NEW.search(clause)
    starts_work = has_setting and _STARTS_WORK.search(clause)
    is_changed = bool(is_now or is_new or starts_work or CHANGE_VERB.search(clause))
    is_switch = _SWITCHES.search(clause) and re.search(r"\b(?:to|for|with|switched)\b", clause)
    is_planned = _PLANNED.search(clause) and not has_values
    # "Backups are kept for 14 days" is lasting, and so is "I switched to tea today".
    is_rule = has_values and not (
        FIRST_PERSON.search(clause) or (is_changed and " for " not in clause)
    )
    is_lasting = is_rule or ((is_switch or _FOR_GOOD.search(clause)) and "for" not in clause)
    is_temporary = _TEMPORARY.search(clause) and not is_lasting
    is_negated = bool(segments.negations(clause, (0, len(clause))))
    found = {
        Mood.STATE: state and not _POINTS_BACK.search(clause, state.end()),
        Mood.PLAIN: _PLAIN.match(clause) and not _POINTS_BACK.search(clause),
        Mood.TENTATIVE: is_planned or is_temporary or _HEDGED.search(clause),
        Mood.PAST: _PAST.search(clause) and not (is_changed or _BEGUN.search(clause)),
        Mood.CHANGED: is_changed,
        Mood.SWITCHES: is_switch
        or (state and (is_now or _RESUMES.search(clause)))
        or (is_new and has_setting),
        Mood.ADDS: ADDS.search(clause),
        Mood.CORRECTS: _CORRECTS.search(lead + clause),
        Mood.NEGATED: is_negated != bool(DISLIKES.search(clause)),
        Mood.TASTE: _LIKES.search(clause) or DISLIKES.search(clause),
        Mood.LIMIT: LIMIT.search(clause),
        Mood.FIRST_PERSON: FIRST_PERSON.search(clause),
    }
    verb = (state["verb"] or state["ongoing"] or "") if state else ""
    return Mood(sum(each.value for each, present in found.items() if present)), verb
