"""Chooses the parts for each link (`choose`), and makes cables of them (`cables`).

A *joint* is what a link asks of its parts. A *candidate* is one way to join ports, such as one DAC or one family of
optics. Its parts for a joint are a *fit*, and those in the sizes that the site can order are a *kit*.
"""
