"""Matching a download's submissions with a roster's people."""

from dataclasses import replace

from ...core.errors import InputError
from .downloads import CANVAS, MOODLE, PLAIN, Download, Submission
from .rosters import Person, Roster

_OWN_ID = {CANVAS: "id", MOODLE: "participant"}
"""The column that has the id which each site puts in its downloads."""


def id_column(roster: Roster) -> str:
    """That of the ids in the roster's own site's downloads."""
    return _OWN_ID.get(roster.site) or next(iter(roster.people()[0].ids))


def _matches(download: Download, people: list[Person], column: str) -> int:
    return sum(person.ids.get(column) in download.submissions for person in people)


def _by_group(download: Download, person: Person) -> Submission | None:
    group = person.group.replace("_", " ")
    return next((one for one in download.submissions.values() if group and one.name == group), None)


def with_roster(download: Download, roster: Roster) -> tuple[list[Submission], dict[str, int]]:
    """Everyone on the roster, and then anyone else who handed in; and each id's row of the roster."""
    people = roster.people()
    if download.layout in _OWN_ID and roster.site not in (PLAIN, download.layout):
        raise InputError(f"the download is from {download.layout}, and the roster {roster.path} is from {roster.site}")
    columns = dict.fromkeys([id_column(roster), *(column for person in people for column in person.ids)])
    column = max(columns, key=lambda column: _matches(download, people, column))
    by_email = {one.email.lower(): one for one in download.submissions.values() if one.email}
    everyone, rows, found = [], dict[str, int](), set()
    for person in people:
        own = _by_group(download, person) or download.submissions.get(person.ids.get(column, ""))
        own = own or next((by_email[one.lower()] for one in person.ids.values() if one.lower() in by_email), None)
        student_id = person.ids.get(column) or (own.id if own else next(iter(person.ids.values())))
        if student_id in rows or (own is None and not person.is_real):
            continue
        rows[student_id] = person.row
        if own is None:
            everyone.append(Submission(student_id, person.name or student_id, late=person.late))
        else:
            found.add(own.id)
            late = person.late if own.late is None else own.late
            everyone.append(replace(own, id=student_id, name=person.name or own.name, late=late))
    if not found:
        example = next(iter(download.submissions))
        raise InputError(f"none of the download's ids, such as {example}, is on the roster {roster.path}")
    others = [one for one in download.submissions.values() if one.id not in found and one.id not in rows]
    return everyone + [replace(one, notes=[*one.notes, "not on the roster"]) for one in others], rows
