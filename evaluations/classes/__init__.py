"""Grading a class: from what a course site hands over to what it takes back."""
