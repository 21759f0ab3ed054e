"""Masters, exercises and checks: all that a student's notebook loads."""
