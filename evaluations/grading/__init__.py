"""Grading a class: from a course site's download to the gradebook that it takes back."""

from .gradebook import Grade, grade_class

__all__ = ["Grade", "grade_class"]
