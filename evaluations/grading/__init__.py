"""Grading a class: from a course site's download to the marks that are uploaded to that site.

`gradebook` runs the steps in order. `downloads` sorts the files by student, and `roster_matching` pairs them with the
people in `rosters`. For each student, `find_policy` picks the policy, `marker` scores it on a `rubric`, and `feedback`
words the result. `autograder` does these last steps inside Gradescope.
"""

from .gradebook import Grade, grade_class

__all__ = ["Grade", "grade_class"]
