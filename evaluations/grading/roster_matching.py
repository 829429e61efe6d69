"""Matching a download's submissions with a roster's people."""

import html
import re
import unicodedata
from collections import Counter, defaultdict
from dataclasses import replace

from ...core.errors import InputError
from .downloads import CANVAS, MOODLE, PLAIN, Download, Submission
from .rosters import Person, Roster

_OWN_ID = {CANVAS: "id", MOODLE: "participant"}
"""For each site, the roster's column with the ids that the site puts in its downloads."""
_DEFAULT_GROUP = "0"
"""Moodle's number for the group of those who are in none."""
_PERHAPS_IN_A_GROUP = "no file has this student's id, but Canvas files a group's work under one member's id alone"
_ALIKE_GROUPS = "two groups have the same name in Moodle's download, so it is not known whose work is whose"


def id_column(roster: Roster) -> str:
    """Return the heading of the ids that seed each student's rules: the site's own ids, or else the roster's first."""
    return _OWN_ID.get(roster.site) or next(iter(roster.people()[0].ids))


def variant_ids(roster: Roster) -> dict[str, str]:
    """Map each id or email that only one student has, in lower case, to the id that seeds that student's own rules."""
    column = id_column(roster)
    people = [person for person in roster.people() if column in person.ids]
    pairs = {(known.lower(), person.ids[column]) for person in people for known in person.ids.values()}
    owners = Counter(known for known, _ in pairs)
    return {known: own for known, own in sorted(pairs) if owners[known] == 1}


def _as_in_moodle(name: str) -> str:
    """Clean a person's or group's name as Moodle does when it puts the name in a file name."""
    name = unicodedata.normalize("NFC", html.unescape(name)).replace("_", " ")
    return " ".join(re.sub(r"""[&<>"`|':\\/]""", "", name).split())


def _words(name: str) -> set[str]:
    return set(re.findall(r"\w+", _as_in_moodle(name).lower()))


def _letters(name: str) -> Counter[str]:
    return Counter(re.findall(r"[^\W_]", unicodedata.normalize("NFC", name).lower()))


def _is_named_for(submission: Submission, person: Person) -> bool:
    """Return whether the submission's name has all the person's words. Moodle may put a group's name in front."""
    names = [person.name, person.alias] if person.alias else [person.name]
    return any(_words(name) <= _words(submission.name) for name in names)


def _by_id(download: Download, people: list[Person], column: str) -> dict[int, Submission]:
    """Match people with submissions by the id in `column`, or else by email. The keys are rows of the roster."""
    by_email = {one.email.lower(): one for one in download.submissions.values() if one.email}
    found = {}
    for person in people:
        by_any_email = (by_email[one.lower()] for one in person.ids.values() if one.lower() in by_email)
        if own := download.submissions.get(person.ids.get(column, "")) or next(by_any_email, None):
            found[person.row] = own
    return found


def _by_group(download: Download, people: list[Person]) -> dict[int, Submission]:
    """Match people with the Moodle submissions that are named after their groups. The keys are rows of the roster."""
    named, spellings, found = defaultdict(list), defaultdict(set), {}
    for submission in download.submissions.values():
        named[_as_in_moodle(submission.name)].append(submission)
    for person in people:
        for group in filter(None, person.groups):
            spellings[_as_in_moodle(group)].add(group)
    for person in people:
        groups = [group for group in map(_as_in_moodle, filter(None, person.groups)) if group in named]
        if groups and len(named[groups[0]]) == len(spellings[groups[0]]) == 1:
            found[person.row] = named[groups[0]][0]
        elif groups:
            found[person.row] = replace(named[groups[0]][0], files=[], why_unmarkable=_ALIKE_GROUPS)
        elif person.groups == ("",) and _DEFAULT_GROUP in download.submissions:
            found[person.row] = download.submissions[_DEFAULT_GROUP]
    return found


def _by_group_and_id(download: Download, people: list[Person], column: str) -> dict[int, Submission]:
    """Match people with Moodle's submissions, by group and by id.

    Moodle numbers groups and participants separately. So if the download may hold groups, an id counts only where the
    name agrees too.
    """
    by_group, by_id = _by_group(download, people), _by_id(download, people, column)
    named = {person.row for person in people if person.row in by_id and _is_named_for(by_id[person.row], person)}
    if by_group or len(named) <= len(by_id) / 2:
        of_groups = {one.id for one in by_group.values()}
        by_id = {row: own for row, own in by_id.items() if row in named and own.id not in of_groups}
    return by_id | by_group


def _has_canvas_groups(download: Download, people: list[Person], found: dict[int, Submission]) -> bool:
    """Return whether a Canvas download seems to hold group work, which has the group's name beside one member's id."""
    filed = [(found[person.row], person) for person in people if person.row in found and person.name]
    return download.layout == CANVAS and any(_letters(own.name) != _letters(person.name) for own, person in filed)


def match_with_roster(download: Download, roster: Roster) -> tuple[list[Submission], dict[str, int]]:
    """Return a submission for everyone on the roster and then for anyone else who handed in, and each id's roster row.

    A student who handed in nothing gets a submission with no files.
    """
    people, own_column = roster.people(), id_column(roster)
    if download.layout in _OWN_ID and roster.site not in (PLAIN, download.layout):
        raise InputError(f"the download is from {download.layout}, and the roster {roster.path} is from {roster.site}")
    columns = dict.fromkeys([own_column, *(column for person in people for column in person.ids)])
    column = max(columns, key=lambda column: sum(one.ids.get(column) in download.submissions for one in people))
    found = (_by_group_and_id if download.layout == MOODLE else _by_id)(download, people, column)
    if not found:
        example = next(iter(download.submissions.values()))
        raise InputError(
            f"nobody in the download, such as {example.name} with the id {example.id}, is on the roster {roster.path}"
        )
    members = defaultdict(list)
    for person in people:
        if person.row in found and own_column in person.ids:
            members[found[person.row].id].append(person.ids[own_column])
    why = _PERHAPS_IN_A_GROUP if _has_canvas_groups(download, people, found) else ""
    everyone, rows = [], dict[str, int]()
    for person in people:
        own = found.get(person.row)
        student_id = person.ids.get(column) or (own.id if own else next(iter(person.ids.values())))
        if student_id in rows or (own is None and not person.is_real):
            continue
        rows[student_id] = person.row
        if own is None:
            everyone.append(Submission(student_id, person.name or student_id, late=person.late, why_unmarkable=why))
            continue
        of_the_group = [one for known in (own.id, *own.variant_ids) for one in members.get(known, ())]
        ids = [person.ids.get(own_column, student_id), *of_the_group, *own.variant_ids]
        late = person.late if own.late is None else own.late
        own = replace(own, group_size=max(own.group_size, len(set(members[own.id]))))
        everyone.append(replace(own, id=student_id, name=person.name or own.name, late=late, variant_ids=ids))
    matched = {own.id for own in found.values()}
    for other in download.submissions.values():
        if other.id not in matched:
            its_id = f"{other.id} in the download" if other.id in rows else other.id
            everyone.append(replace(other, id=its_id, notes=[*other.notes, "not on the roster"]))
    return everyone, rows
