"""Finds the clauses of a parse that assert something, and reads their noun phrases."""

from collections.abc import Iterator
from dataclasses import dataclass

from spacy.tokens import Doc, Span, Token

from graphsvc.language.extraction.entities import MAX_NAME_CHARS, name_at
from graphsvc.language.extraction.results import Name
from graphsvc.language.text.lexicon import NEGATIONS, ROLES

# One of these anywhere in a sentence puts it in doubt.
_DOUBT = frozenset(
    """
    almost allegedly apparently assuming dream dreamed dreamt hope hopefully hoping hypothetically
    if imagine jk joking kidding maybe nearly perhaps possibly pretend probably someday suppose
    supposedly tomorrow unless whether wish
    """.split()
)
_LEAD_INS = frozenset("news update note fyi btw ps guess correction reminder fact".split())
_PLAIN_AUXILIARIES = {"be", "have", "do", "'ve", "’ve", "’m", "’re", "’s"}
_PLAIN_DETERMINERS = {"a", "an", "my", "our"}
_MODIFIERS = {"amod", "compound", "nummod", "det", "poss", "nmod"}
_EMPTY_NOUNS = frozenset(
    """
    aspect believer bit blast bunch chance couple day deal fan few form idea kind lot mess moment
    number one part person piece place point role set sort spot stuff sucker thing time ton type way
    week while year
    """.split()
)


@dataclass(frozen=True)
class Clause:
    verb: Token
    subject: Name
    span: Span
    words: frozenset[str]
    negated: bool

    def child(self, *relations: str) -> Token | None:
        return child(self.verb, *relations)


def child(token: Token, *relations: str) -> Token | None:
    return next((each for each in token.children if each.dep_ in relations), None)


def object_of(token: Token, *prepositions: str) -> Token | None:
    """The object of one of these prepositions, where it hangs on the token."""
    for each in token.children:
        if each.dep_ in ("prep", "dative") and each.lower_ in prepositions:
            return child(each, "pobj")
    return None


def asserted_sentences(doc: Doc) -> Iterator[Span]:
    """Those that are not questions, wishes, suppositions or quotations."""
    quotes = 0
    for sentence in doc.sents:
        marks = [token.i for token in sentence if token.text in ('"', "“", "”")]
        quoted = quotes % 2 or any(index < sentence.root.i for index in marks[:1])
        quotes += len(marks)
        if not (quoted or any("?" in token.text or token.lower_ in _DOUBT for token in sentence)):
            yield sentence


def clauses_in(sentence: Span, speaker: Name) -> Iterator[Clause]:
    verbs = [token for token in sentence if _is_main(token)]
    for verb in verbs:
        # "I sold the flat and moved": the second verb borrows the first's subject and mood.
        lender = verb
        while lender.dep_ == "conj" and not child(lender, "nsubj", "nsubjpass"):
            lender = lender.head
        noun = child(lender, "nsubj", "nsubjpass")
        if (
            noun is None
            or noun.i > lender.i
            or not (_is_plain(verb, noun) and _is_plain(lender, noun))
        ):
            continue
        if lender != verb and (_is_negated(lender) or child(lender, "xcomp", "ccomp")):
            continue
        if subject := _subject(noun, speaker):
            others = {
                token.i for other in verbs if other in verb.children for token in other.subtree
            }
            own = [token for token in verb.subtree if token.i not in others]
            span = sentence.doc[own[0].i : own[-1].i + 1]
            words = frozenset(token.lower_ for token in own)
            yield Clause(verb, subject, span, words, _is_negated(verb))


def thing_at(token: Token | None, *, definite: bool = False) -> Name | None:
    """A name, or a noun phrase that is understood without the conversation around it.

    "The" usually points back at something, and is allowed only if `definite` is set.
    """
    if token is None:
        return None
    if name := whole_name_at(token):
        return name
    if token.pos_ not in ("NOUN", "PROPN") and token.tag_ != "VBG":
        return None
    if token.lemma_.lower() in _EMPTY_NOUNS or token.ent_type_ in ("DATE", "TIME"):
        return None
    if child(token, "relcl", "acl", "ccomp", "xcomp", "prt", "acomp", "attr"):
        return None
    if token.tag_ == "VBG" and child(token, "prep") and not child(token, "dobj"):
        return None
    determiners = _PLAIN_DETERMINERS | {"the"} if definite else _PLAIN_DETERMINERS
    modifiers = [each for each in token.lefts if each.dep_ in _MODIFIERS]
    if any(m.dep_ in ("det", "poss") and m.lower_ not in determiners for m in modifiers):
        return None
    start = modifiers[0].left_edge.i if modifiers else token.i
    # "a box" and "a box of letters" are different things.
    tail = object_of(token, "of") or (token.tag_ == "VBG" and child(token, "dobj")) or token
    if tail != token and not thing_at(tail):
        return None
    words = token.doc[start : max(tail.i, token.i) + 1]
    if words[0].lower_ in determiners:
        words = words[1:]
    if any(word.pos_ == "PRON" for word in words):
        return None
    text = " ".join(words.text.split())
    return Name(text, "THING") if text[:1].isalnum() and len(text) <= MAX_NAME_CHARS else None


def whole_name_at(token: Token | None) -> Name | None:
    """The token's name, unless it is only the end of a longer phrase: "the Rings" Trilogy."""
    name = name_at(token) if token is not None else None
    if token is None or name is None:
        return None
    parts = [each for each in token.lefts if each.dep_ in ("compound", "nmod")]
    # "CS:GO" and "We`ve" are split where no name ends.
    after = "" if token.whitespace_ else token.doc[token.i + 1 : token.i + 3].text[:2]
    if "`" in name.text or (after[:1] == ":" and after[1:].isalnum()):
        return None
    return name if all(part.text in name.text for part in parts) else None


def is_mine(noun: Token) -> bool:
    owner = child(noun, "poss")
    return owner is not None and owner.lower_ in ("my", "our")


def _subject(noun: Token, speaker: Name) -> Name | None:
    if noun.lower_ in ("i", "we"):
        return speaker
    # As a summary or an agent's note has it.
    if noun.lower_ == speaker.text == "user" and all(e.lower_ == "the" for e in noun.children):
        return speaker
    if name := whole_name_at(child(noun, "appos") or noun):
        # A capital at the start of a sentence is weak evidence of a name.
        return name if name.type != "NAME" or noun.pos_ == "PROPN" else None
    if is_mine(noun) and noun.lower_ in ROLES and not child(noun, "compound", "amod"):
        return Name(f"{speaker.text}'s {noun.lower_}", "PERSON", noun.lower_, is_unnamed=True)
    return None


def _is_main(token: Token) -> bool:
    if token.pos_ not in ("VERB", "AUX") or child(token, "mark"):
        return False
    if token.dep_ != "ROOT" and _follows_lead_in(token):
        return True
    if token.dep_ == "ccomp":
        # The parser files the first half of a comma splice under the second.
        between = token.doc[token.i : token.head.i]
        spliced = token.head.lemma_ == "be" and any(each.is_punct for each in between)
        return spliced and _is_main(token.head)
    return token.dep_ == "ROOT" or (token.dep_ == "conj" and _is_main(token.head))


def _follows_lead_in(verb: Token) -> bool:
    """After "Big news:" or "Guess what,", which the parser takes for the main clause."""
    subject = child(verb, "nsubj")
    lead = list(verb.doc[verb.sent.start : subject.left_edge.i]) if subject is not None else []
    if not 2 <= len(lead) <= 6 or not lead[-1].is_punct:
        return False
    return not _LEAD_INS.isdisjoint(token.lower_ for token in lead) and not any(
        token.dep_ in ("nsubj", "neg") and token.tag_ != "WP" for token in lead
    )


def _is_plain(verb: Token, subject: Token) -> bool:
    """In the indicative: no modal but the one in "can't stand", and no inversion."""
    for each in verb.children:
        if each.dep_ in ("aux", "auxpass"):
            idiom = verb.lemma_ == "stand" and each.lower_ in ("can", "ca")
            if each.i < subject.i or not (idiom or each.lemma_.lower() in _PLAIN_AUXILIARIES):
                return False
        if each.tag_ in ("WRB", "WP") and each.i < subject.i and not each.nbor().is_punct:
            return False
    return True


def _is_negated(verb: Token) -> bool:
    near = [
        *verb.children,
        *(each for part in verb.children if part.dep_ != "conj" for each in part.lefts),
    ]
    return any(
        each.dep_ == "neg" or each.norm_ in NEGATIONS for each in near if each.dep_ != "intj"
    )
