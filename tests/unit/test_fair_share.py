from collections import Counter

from graphsvc.workflows.runs.fair_share import FairShare, Share

FLOOD, NEIGHBOUR, STRANGER = Share("a", "flood"), Share("a", "neighbour"), Share("b", "stranger")


def queue(*shares):
    return {f"run-{number:03}": share for number, share in enumerate(shares)}


def started(queued, held=(), slots=32):
    return Counter(queued[id] for id in FairShare(None).choose(queued, held, slots))


def test_one_owner_leaves_a_quarter_of_the_slots_free():
    assert started(queue(*[FLOOD] * 96)) == {FLOOD: 24}
    assert started(queue(*[FLOOD] * 96), slots=3) == {FLOOD: 3}


def test_another_user_and_another_agent_start_beside_a_flood():
    queued = queue(*[FLOOD] * 50, NEIGHBOUR, STRANGER)
    assert started(queued, [FLOOD] * 24) == {NEIGHBOUR: 1, STRANGER: 1}


def test_one_agents_many_users_leave_slots_for_other_agents():
    assert started(queue(*(Share("a", str(user)) for user in range(96)))).total() == 28


def test_agents_get_equal_shares_however_many_users_each_has():
    counts = started(queue(*[FLOOD, NEIGHBOUR] * 40, *[STRANGER] * 40))
    assert counts[STRANGER] == 12 and counts[FLOOD] == counts[NEIGHBOUR]


def test_a_single_slot_is_taken_in_turns():
    shares, queued, order = FairShare(None), queue(*[FLOOD] * 3, *[STRANGER] * 2), []
    while queued:
        order += map(queued.pop, shares.choose(queued, [], 1))
    assert order == [FLOOD, STRANGER, FLOOD, STRANGER, FLOOD]
