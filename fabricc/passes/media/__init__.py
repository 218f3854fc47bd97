"""Chooses the parts for each link (`choose`), and makes cables of them (`cables`)."""
