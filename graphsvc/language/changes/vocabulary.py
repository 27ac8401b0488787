"""The terms that say what a clause is about, and the things that a person has one of at a time."""

import re

from graphsvc.language.text.lexicon import FILLER, NEGATIONS
from graphsvc.language.text.terms import terms

Terms = frozenset[str]

# A clause with more content terms than this is about several things.
SHORT_TOPIC = 6
# One with more than this, beside those that it shares, is also about something else.
MAX_OTHER_TERMS = 3

# The first of each group stands for the rest.
_SAME = """
    manager boss supervisor, partner boyfriend girlfriend bf gf husband wife fiance fiancee spouse,
    doctor gp physician, therapist counsellor counselor, roommate flatmate housemate, assistant ea
    pa, advisor adviser, employer, job title occupation profession position role, salary wage earn
    income, price cost fee charge, deadline due, dose dosage, weight weigh, car vehicle, phone
    mobile cell cellphone, laptop computer, favourite favorite fave fav, colour color, appointment
    appt, lesson class, flat apartment, database db, limit cap max maximum, answer reply response
    respond, mum mom mother, dad father, home address, surname lastname, goal target aim, smoke
    cigarette, alcohol booze, run jog, vegetarian veggie, editor ide, owner ownership
"""
_CANONICAL = {term: group[0] for group in map(terms, _SAME.split(",")) for term in group}


def canonical(text: str) -> list[str]:
    return [_CANONICAL.get(term, term) for term in terms(text)]


# These say nothing of what a clause is about.
_WEAK = """
    yesterday mostly everything handle scratch correction typo
    im ive id its thats dont u ur pls fyi ps tho though atm currently still already finally recently
    lately today tonight ago last next every always usually often around roughly prefers cant cannot
    someone approximately per daily weekly day week month year yr morning evening night time times
    get go take make put set keep use need want try know think say tell let look come give start
    begin end happen book schedule plan pay spend stay hold remind remember help decide agree sit
    listen serve eat drink play one thing bit quite pretty completely entirely altogether officially
    back longer anymore ever user current latest old news heads quick like love enjoy adore stand
    hate dislike prefer fan rather kinda gonna soon ahead forward since because yet instead new till
    until unfortunately sadly apparently turns good line mistake subscribe subscription guess sorry
    oops mean meant wait total big later earlier
"""
WEAK = frozenset(canonical(" ".join([_WEAK, *FILLER, *NEGATIONS])))


def topic_of(text: str) -> Terms:
    return frozenset(canonical(text)) - WEAK


# A person has one of each at a time, so a new one ends the old.
SINGLE = frozenset(
    canonical(
        """
        manager partner doctor dentist therapist landlord accountant lawyer solicitor vet assistant
        coach trainer mentor advisor roommate nanny tutor teacher hairdresser mechanic broker agent
        contact lead owner ceo cto cfo director head chair editor employer job major home name
        nickname surname pronouns username handle email car phone laptop bank gym school university
        team department office desk room venue provider supplier vendor carrier insurer insurance
        pharmacy plan tier timezone zone diet favourite default branch region host password code
        theme language framework database browser shell stack goal topic status colour size seat
        """
    )
)

# The members of a class exclude each other, and are told apart from what they are said of.
_CLASSES = {
    "diet": "vegan vegetarian pescatarian pescetarian keto paleo carnivore flexitarian omnivore",
    "status": "single engaged married divorced widowed separated",
    "phone": "iphone android pixel galaxy oneplus fairphone",
    "laptop": "macbook thinkpad chromebook xps",
    "system": "windows macos mac linux ubuntu debian fedora nixos",
    "editor": "vim neovim nvim emacs vscode intellij pycharm sublime zed cursor helix",
    "shell": "bash zsh fish powershell nushell",
    "browser": "chrome firefox safari brave",
    "database": "postgres postgresql mysql mariadb sqlite mongodb mongo dynamodb oracle",
    "cloud": "aws azure gcp heroku vercel netlify digitalocean hetzner",
    "packages": "npm yarn pnpm bun pip poetry uv conda",
    "pipeline": "jenkins circleci travis buildkite teamcity actions",
    "tracker": "jira trello asana linear basecamp clickup",
    "music": "spotify tidal deezer pandora",
    "indent": "tabs spaces",
    "units": "metric imperial",
    "degrees": "celsius fahrenheit",
    "seat": "aisle window",
    "presence": "remote remotely hybrid onsite",
    "shift": "day night early late morning evening",
    "commute": "bus train tram subway tube cycle bike walk drive scooter",
    "length": "short brief concise terse detailed long verbose thorough",
    "tone": "formal casual informal",
    "spelling": "british american",
    "language": "english spanish french german italian portuguese dutch japanese chinese korean "
    "russian arabic hindi polish swedish turkish",
    "car": "toyota honda ford tesla bmw audi volvo subaru mazda nissan hyundai kia vw volkswagen "
    "skoda chevy chevrolet jeep mercedes lexus fiat renault peugeot civic corolla prius camry",
    "job": "nurse teacher engineer developer designer analyst accountant lawyer chef paramedic "
    "electrician plumber barista pharmacist architect scientist consultant journalist librarian "
    "student intern mechanic cashier waiter waitress recruiter programmer researcher retired "
    "unemployed professor carpenter midwife physiotherapist",
}
_CLASS_OF = {word: name for name, members in _CLASSES.items() for word in members.split()}
# Members that are other names for one thing.
_SAME_MEMBER = {
    word: group[0]
    for group in map(
        str.split,
        """
        short brief concise terse, detailed long verbose thorough, casual informal, mac macos,
        postgres postgresql, mongo mongodb, neovim nvim, honda civic, vw volkswagen, cycle bike,
        toyota corolla prius camry, linux ubuntu debian fedora, android pixel galaxy,
        remote remotely, developer engineer programmer
        """.split(","),
    )
    for word in group
}
# These words are common, so two clauses must share something else too.
NEEDS_TOPIC = frozenset({"length", "tone", "spelling", "language", "seat", "shift", "commute"})
_IS_A = re.compile(
    r"(?:i'?m|am|is|as|became)(?: now)? (?:an? |(?=retired|unemployed))(?:\w+ ){0,2}$"
)


def members_in(clause: str) -> dict[str, dict[str, str]]:
    """By class, each word of the clause that is in it, and the member that the word names."""
    found: dict[str, dict[str, str]] = {}
    for match in re.finditer(r"vs code|[a-z]+", clause):
        name = _CLASS_OF.get(word := match[0].replace(" ", ""))
        is_other_sense = (name == "job" and not _IS_A.search(clause[: match.start()])) or (
            name == "shift" and "shift" not in clause
        )
        if name and not is_other_sense:
            found.setdefault(name, {})[match[0]] = _SAME_MEMBER.get(word, word)
    return found
