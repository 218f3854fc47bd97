"""The one resolver of names: which spellings mean the same device, and which the same port.

Every search gives all that fit, so that its caller can say what is ambiguous instead of guessing. The report's
`names.js` does the same searches in the browser, from the tables here.
"""
