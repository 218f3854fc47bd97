"""Random damage to a text."""


def mutate(text, chance):
    junk = ['"', "[", "]", "{", "}", "\n", "\0", "-1", "9" * 5000, "٣", "²", ",", "0x", " " * 300, "null", "\\ud800"]
    for _ in range(chance.randint(1, 4)):
        start = chance.randrange(len(text) + 1)
        end = start + chance.choice([0, 1, 3, 40, 400])
        other = chance.randrange(len(text) + 1)
        text = text[:start] + chance.choice(["", chance.choice(junk), text[other : other + 120]]) + text[end:]
    return text
