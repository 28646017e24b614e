"""Two audit logs become one, in which every head of either can still be proved."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from watchlist.errors import DataError
from watchlist.store import audit


def grown(log, *authors):
    for author in authors:
        head = audit.head_of(log[-1]) if log else audit.START
        log = [*log, audit.chained(head, author, "add", {})]
    return log


def proves(log, heads):
    (chain := audit.Chain()).extend(log)
    for head in heads:
        chain.require(head)


@given(st.lists(st.tuples(st.integers(0, 2), st.integers(0, 2)), max_size=14))
def test_any_growing_and_merging_keeps_every_head(steps):
    logs, heads = [[], [], []], [set(), set(), set()]
    for turn, (one, other) in enumerate(steps):
        if one == other:
            logs[one] = grown(logs[one], str(turn))
        else:
            logs[one] = audit.merged(logs[one], logs[other])
            assert audit.merged(logs[one], logs[other]) == logs[one]
        heads[one] |= heads[other] | set(map(audit.head_of, logs[one]))
        proves(logs[one], heads[one])


def test_merging_does_not_make_a_changed_log_whole():
    older, newer = grown([], "a"), grown([], "b", "c")
    newer[0] = newer[0] | {"author": "nobody"}
    with pytest.raises(DataError, match="was changed"):
        proves(audit.merged(older, newer), [])
