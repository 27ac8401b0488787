"""Links a memory to the entities that it mentions, and those to each other."""

from collections import defaultdict

from more_itertools import unique_everseen

from graphsvc.language.extraction.results import Name
from graphsvc.memory.entities import role_alias
from graphsvc.memory.write.drafts import Draft
from graphsvc.memory.write.entity_resolver import EntityResolver
from graphsvc.memory.write.rows import EntityLink, Links, MentionLink, RelationLink
from graphsvc.store import models
from graphsvc.store.mapping import to_row


def link_entities(id: str, draft: Draft, entities: EntityResolver, links: Links) -> None:
    """Adds to the links."""
    extraction, text, speaker = draft.extraction, draft.memory.text, draft.speaker or "user"
    if draft.memory.speaker:
        links.speakers.append(EntityLink(memory=id, entity=entities.speaker(draft.memory.speaker)))
    names = list(unique_everseen(extraction.every_name, lambda name: name.text))
    keys = {name.text: entities.resolve(name, speaker) for name in names}

    spelled: dict[str, list[str]] = defaultdict(list)
    for name in names:
        if key := keys[name.text]:
            spelled[key] += _spellings(name, speaker)
    # The entities of an extracted fact are all in its claim.
    if draft.search.indexed.table or draft.search.standalone:
        for key, spelling in entities.mentioned(draft.search.indexed.said, names):
            spelled[key].append(spelling)
    links.mentions.extend(
        MentionLink(memory=id, entity=key, names=list(dict.fromkeys(some)))
        for key, some in spelled.items()
    )

    for claim in unique_everseen(extraction.claims, lambda claim: claim.text):
        subject, target = keys[claim.subject.text], keys[claim.object.text]
        if subject and target and subject != target:
            at = max(text.lower().find(claim.object.text.lower(), claim.start), claim.start)
            relation = to_row(models.Relates, predicate=claim.predicate, memory_id=id, at=at)
            links.relations.append(
                RelationLink(subject=subject, object=target, properties=relation)
            )


def _spellings(name: Name, speaker: str) -> list[str]:
    return [name.text, *name.aliases, *filter(None, [role_alias(name, speaker)])]
